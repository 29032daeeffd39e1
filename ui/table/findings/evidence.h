/*
 * The figures that findings rest on, summed over a run of snapshots: the waits of the threads that were not idle, what
 * each process has used, and the state of the machine. Zeroed means empty.
 */
#pragma once

#include "src/model/history.h"
#include "ui/table/findings/bursts.h"
#include "ui/table/findings/memory_growth.h"
#include "ui/table/findings/pipeline_sums.h"
#include "ui/table/waits/wait_sums.h"

enum {
	GROWTH_INTERVALS = 3 /* It takes this many intervals to tell steady growth from one step. */
};

struct thread_evidence {
	const struct thread_sums *sums; /* Its `wall_ns` lacks the intervals in which the thread was idle. */
	uint64_t since_ns, until_ns; /* As in `struct task`, but since it was first read if that is later. */
	uint64_t added_ns; /* The end of the last interval that `sums` has. */
	/* The most that the variance of its time in any one wait can be, from how few readings divide that time. */
	double variance;
	struct bursts bursts;
	struct pipeline_sums pipeline;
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
	uint64_t growth_begin_ns; /* The growth of memory may be followed from before `begin_ns`. */
	double begin_time, end_time; /* In Unix seconds. */
	double first_end_time; /* The end of its first interval. */
	unsigned intervals;
	bool is_cut_by_look; /* It is shorter than its span, because a close look has only just begun. */
	struct snapshot *last; /* Retained. */
	struct wait_sums waits;
	ARRAY(struct thread_evidence) threads; /* In the order of the threads in `waits`. */
	ARRAY(struct process_evidence) processes;
	struct key_map process_positions; /* By serial, counted from 1. */
	double cpu_ns; /* Of the processes that are judged. */
	double seen_cpu_ns; /* With that of kernel threads, of pfmtop, and what no process's row has. */
	struct profile *profile; /* Retained: the latest, for why a module lacks names; or NULL. */
	struct mean busy_share, steal_share, forks_per_second;

	/* What has been measured at all. */
	unsigned figures; /* A FIGURE_BIT for each. */
	uint64_t close_ns; /* The length of the intervals in which the whole target's waits were read closely. */
	bool has_processes, has_judged_processes, has_waits, has_samples, has_quotas;
};

/* Adds the interval that follows the last one, with its samples. The snapshot is one of the history's. */
void evidence_add(struct evidence *evidence, const struct history *history, struct snapshot *snapshot);
/*
 * Adds the intervals that lie within `span_ns` before the end of `shown` and after any gap, and always that one. Once a
 * close look has lasted for a whole interval, the glances before it are left out.
 */
void evidence_add_span(struct evidence *evidence, const struct history *history, struct snapshot *shown,
                       uint64_t span_ns);
void evidence_free(struct evidence *evidence);

/* The time in an interval for which a task ran or was ready to. */
double evidence_demand_ns(const struct row *row);
/* The kernel's threads only work for others, and pfmtop is no finding of its own unless it is the whole target. */
bool evidence_is_judged(const struct snapshot *snapshot, const struct row *process);

double evidence_ns(const struct evidence *evidence);
/* How much of the evidence's time a task has lived in. */
double evidence_lived_ns(const struct evidence *evidence, uint64_t since_ns, uint64_t until_ns);
double evidence_thread_ns(const struct evidence *evidence, const struct thread_evidence *thread);
/* The thread's time in all waits of one kind. */
double evidence_kind_ns(const struct thread_evidence *thread, enum wait_kind kind);
/* Its blocked time whose kind is not known, because that was not read or is hidden. */
double evidence_unknown_ns(const struct thread_evidence *thread);
/* NAN if it was never known. */
double evidence_mean(struct mean mean);
/* These two return NULL if the thread has been idle, or is outside the target. */
struct thread_evidence *evidence_find_serial(const struct evidence *evidence, uint64_t serial);
const struct thread_evidence *evidence_find_thread(const struct evidence *evidence, pid_t tid);
/* Whether the target is a few processes, of which one is a Go program. */
bool evidence_is_of_go(const struct evidence *evidence);
/* How many threads have not been read at all, or were blocked for most of the time without a reading. */
unsigned evidence_count_unread(const struct evidence *evidence);
