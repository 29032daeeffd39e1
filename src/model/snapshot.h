/*
 * A snapshot has everything that was measured in one interval, as raw counts: rates and metrics are worked out when it
 * is read. It is immutable once shared, and any thread may hold a reference.
 */
#pragma once

#include "src/model/cgroup_limits.h"
#include "src/model/machine.h"
#include "src/model/row.h"
#include "src/model/waits.h"

/* An estimate of what measuring has cost the target. */
struct target_overhead {
	double cpu_ns; /* The CPU time that all its threads together have paid. */
	double worst_share; /* The slowdown of the process that paid most. For a run, the mean over its intervals. */
	unsigned spared; /* The threads that have no session, to keep to the budget. */
};

struct snapshot {
	atomic_uint references;
	uint64_t number; /* In a replay, its place in the recording, from 1. */
	double time; /* Unix seconds at its end. */
	uint64_t begin_ns, end_ns;
	struct event_list *events; /* Retained. */
	uint64_t totals_begin_ns; /* When the run began, or its totals were last restarted. */
	uint64_t counted_since_ns[EVENT_LIMIT]; /* When the totals of each event began. */
	/* A bit for each slot whose totals, summed over all rows, lack nothing although some rows' do. */
	uint64_t complete_sums;
	struct vector processes; /* Retained rows, by rising serial. */
	unsigned threads, threads_counted; /* The living threads, and those of them that have a session. */
	struct machine machine;
	struct cgroup_limits cgroups;
	struct waits *waits; /* Retained; NULL if none were read. */
	uint64_t own_cpu_ns; /* What pfmtop itself used in the interval. */
	struct target_overhead overhead;
	size_t fresh_bytes; /* The memory that it does not share with the snapshot before it. */
};

/* Identifies a row in any snapshot: its process's serial and its own. Both are the same for a process. */
struct row_key {
	uint64_t process, row;
};

enum period {
	PERIOD_INTERVAL,
	PERIOD_TOTAL,
};

/* A thread's wall time in nanoseconds. The parts add up to the time it lived in the period. */
struct time_split {
	struct count running, waiting, blocked;
	double wall_ns;
};

struct snapshot *snapshot_create(struct event_list *events);
struct snapshot *snapshot_retain(struct snapshot *snapshot);
void snapshot_release(struct snapshot *snapshot);

/* Copies all of a snapshot but its events and its rows. */
void snapshot_copy_header(struct snapshot *to, const struct snapshot *from);

/* The row with this key; NULL if the snapshot lacks it. */
struct row *snapshot_find(const struct snapshot *snapshot, struct row_key key);
double snapshot_seconds(const struct snapshot *snapshot);
/* When the totals began, in Unix seconds. */
double snapshot_totals_time(const struct snapshot *snapshot);
/* The moment by which the interval's profile and calls, which follow its snapshot, have arrived. `next` may be NULL. */
uint64_t snapshot_settled_ns(const struct snapshot *snapshot, const struct snapshot *next);

struct count snapshot_count(const struct row *row, size_t slot, enum period period);
/* VALUE_NONE if the snapshot lacks the event. The total of an event that was added later is a lower bound. */
/* Of a level, the interval's count is its size at the end, and the total is its peak. */
struct count snapshot_event_count(const struct snapshot *snapshot, const struct row *row, unsigned event_id,
                                  enum period period);
/* What a rate is made of: the interval's count or, for a level, its growth. */
struct count snapshot_event_gain(const struct snapshot *snapshot, const struct row *row, unsigned event_id);
/* The sum of the times for which a process's threads were blocked. */
struct count snapshot_blocked_time(const struct snapshot *snapshot, const struct row *process, enum period period);
/* For rows other than threads, the first two parts are sums over threads and `blocked` does not apply. */
struct time_split snapshot_time_split(const struct snapshot *snapshot, const struct row *row, enum period period);
