/*
 * The figures that findings rest on, summed over a run of snapshots: the waits of the threads that were not idle, what
 * each process has used, and the state of the machine. Zeroed means empty.
 */
#pragma once

#include "src/model/history.h"
#include "ui/table/findings/pipeline_sums.h"
#include "ui/table/waits/wait_sums.h"

enum {
	GROWTH_INTERVALS = 3 /* It takes this many intervals to tell steady growth from one step. */
};

/* What a thread did in one interval. */
struct thread_load {
	double wall_ns, cpu_ns, wait_ns, switches;
};

struct thread_evidence {
	const struct thread_sums *sums; /* Its `wall_ns` lacks the intervals in which the thread was idle. */
	uint64_t since_ns, until_ns; /* As in `struct task`, but since it was first read if that is later. */
	uint64_t added_ns; /* The end of the last interval that `sums` has. */
	unsigned loads; /* How many whole intervals the next two were chosen from. */
	struct thread_load quietest, busiest;
	/* Of the intervals that were about as busy as the busiest, and of the next, in which late samples come. */
	struct run_samples burst;
	unsigned burst_interval; /* The last such interval, counted from 1; or 0. */
	struct pipeline_sums pipeline;
};

/* How a process's resident memory has changed. */
struct memory_growth {
	double gained_bytes, lost_bytes, largest_step_bytes, size_bytes;
	uint64_t last_gain_ns, longest_pause_ns;
};

/* The short-lived processes of one name that a process has started, by itself or through others of them. */
struct short_children {
	char name[TASK_NAME_SIZE];
	double count, cpu_ns;
};

struct process_evidence {
	struct task task; /* Zeroed for the unknown parent of short-lived processes. */
	double cpu_ns, faults;
	struct memory_growth growth;
	ARRAY(struct short_children) children;
	/*
	 * The CPU time of the children that ended without rows of their own, and the length of the intervals with any.
	 */
	double unlisted_cpu_ns, unlisted_wall_ns;
};

/* A sum over the intervals in which a figure was known. */
struct mean {
	double sum, ns;
};

struct evidence {
	/* Set this before adding. It leaves out all that the header has no use for, and makes idle threads free. */
	bool is_for_header;

	uint64_t begin_ns, end_ns;
	uint64_t growth_begin_ns; /* With long intervals, the growth of memory is followed from before `begin_ns`. */
	double begin_time, end_time; /* In Unix seconds. */
	double first_end_time; /* The end of its first interval. */
	unsigned intervals;
	struct snapshot *last; /* Retained. */
	struct wait_sums waits;
	ARRAY(struct thread_evidence) threads; /* In the order of the threads in `waits`. */
	ARRAY(struct process_evidence) processes;
	struct key_map process_positions; /* By serial, counted from 1. */
	double cpu_ns; /* Of the whole target. */
	struct mean busy_share, steal_share, forks_per_second;

	/* What has been measured at all. */
	unsigned figures; /* A FIGURE_BIT for each. */
	bool has_waits, has_close_waits, has_samples, has_quotas;
};

/* Adds the interval that follows the last one, with its samples. The snapshot is one of the history's. */
void evidence_add(struct evidence *evidence, const struct history *history, struct snapshot *snapshot);
/* Adds the intervals that lie within `span_ns` before the end of `shown` and after any gap, and always that one. */
void evidence_add_span(struct evidence *evidence, const struct history *history, struct snapshot *shown,
                       uint64_t span_ns);
void evidence_free(struct evidence *evidence);

double evidence_ns(const struct evidence *evidence);
/* How much of the evidence's time a task has lived in. */
double evidence_lived_ns(const struct evidence *evidence, uint64_t since_ns, uint64_t until_ns);
double evidence_thread_ns(const struct evidence *evidence, const struct thread_evidence *thread);
/* The thread's time in all waits of one kind. */
double evidence_kind_ns(const struct thread_evidence *thread, enum wait_kind kind);
/* NAN if it was never known. */
double evidence_mean(struct mean mean);
/* NULL if the thread has been idle, or is outside the target. */
const struct thread_evidence *evidence_find_thread(const struct evidence *evidence, pid_t tid);
/* Whether the target is a few processes, of which one is a Go program. */
bool evidence_is_of_go(const struct evidence *evidence);
/* How many threads have not been read at all, or were blocked for most of the time without a reading. */
unsigned evidence_count_unread(const struct evidence *evidence);
