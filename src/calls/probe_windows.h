/*
 * Decides when threads have probes. A process has them all the time while that is within its budget, and otherwise in
 * probe windows with gaps between them. A thread loses them for good once it has had --limit calls.
 */
#pragma once

#include "src/calls/call_notices.h"
#include "src/calls/probe_opener.h"

/* Set the first six; the rest starts as zeros. */
struct probe_windows {
	struct probe_opener *opener;
	struct call_stats_builder *stats;
	struct call_notices *notices;
	bool measures_some_threads;
	double budget; /* The share by which probes may slow a process; 0 for no limit. */
	double pool_ns; /* The credit that all processes share. */

	size_t thread_count,
		busy_count; /* The threads that share the locked memory, and those that ran at the start. */
	bool is_suspended;
	bool has_had_gaps;
	enum probe_method last_method;
	struct call_coverage ended; /* The coverage of the threads that have gone. */
	struct probe_cost interval;
	double worst_uprobe_share; /* The most that uprobes have taken of the CPU time of a process that has gone. */
};

enum window_action {
	WINDOW_STAYS,
	WINDOW_MAY_OPEN, /* Call probe_windows_open() if the process's code is still at its sites. */
	WINDOW_MUST_CLOSE, /* The process stands for a probed_tree, and the caller must close the tree's probes. */
};

/* Gives a process's threads probes, if it has the credit. False if none of its threads can have any. */
bool probe_windows_open(struct probe_windows *windows, struct probed_process *process, bool at_exec, struct error *why);
/* Gives a new thread probes, or starts its gap. probe_windows_open() must have been called for its process. */
void probe_windows_add_thread(struct probe_windows *windows, struct probed_thread *thread);
/* Closes a thread's probes, if any. Its open calls are counted as abandoned if `abandons`, and otherwise stay open. */
void probe_windows_close_thread(struct probe_windows *windows, struct probed_thread *thread, bool abandons);
/* Closes the probes of all of a process's threads. */
void probe_windows_begin_gap(struct probe_windows *windows, struct probed_process *process);
/* Charges a process for its probes, closes them if need be, and sets its `next_review_ns`. Drain its threads first. */
enum window_action probe_windows_review(struct probe_windows *windows, struct probed_process *process);

/* These two book what a thread or a process has paid and missed, before it is freed. */
void probe_windows_end_thread(struct probe_windows *windows, struct probed_thread *thread);
void probe_windows_end_process(struct probe_windows *windows, struct probed_process *process);

/*
 * Updates the statistics' `coverage` and `probe_share`, given the living processes. Returns what the probes have cost
 * since the last call.
 */
struct probe_cost probe_windows_sum_up(struct probe_windows *windows, const struct vector *processes);
