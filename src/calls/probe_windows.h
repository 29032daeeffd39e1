/*
 * When threads have probes. A process has them all the time while that is within its budget, and otherwise in windows
 * with gaps between them. A thread loses them for good once it has had --limit calls.
 */
#pragma once

#include "src/calls/call_notices.h"
#include "src/calls/overhead_meter.h"

/* Set the first six; the rest starts as zeros. */
struct probe_windows {
	struct probe_opener *arming;
	struct call_notices *herald;
	struct prices prices;
	bool is_partial; /* Only some threads of a process are measured. */
	double allowance; /* The share by which probes may slow a process; 0 for no limit. */
	double pool_ns; /* Of credit. */

	size_t strand_count, busy_count; /* The threads that share the memory, and those that ran at the start. */
	bool is_suspended;
	bool has_gaps;
	enum probe_method last_method;
	struct call_coverage ended; /* Of the threads that have gone. */
	struct probe_cost interval;
	double worst_share; /* Of a process's CPU time, over all of the run. */
};

enum window_wish {
	WINDOW_STAYS,
	WINDOW_MAY_OPEN, /* Call probe_windows_open() if its code is still where it was. */
	WINDOW_MUST_CLOSE, /* For inherited probes, which their owner has to close. */
};

/* Gives a process's threads probes, if it can afford them. False if none of its threads can have any. */
bool probe_windows_open(struct probe_windows *windows, struct probed_process *host, bool at_exec, struct error *why);
/* For a new thread of a process that has been opened. */
void probe_windows_add_thread(struct probe_windows *windows, struct probed_thread *strand);
/* Closes a thread's probes. The calls under way in it count as abandoned, or else stay open. */
void probe_windows_disarm(struct probe_windows *windows, struct probed_thread *strand, bool abandons);
/* Begins a gap for all its threads. */
void probe_windows_pause(struct probe_windows *windows, struct probed_process *host);
/* Charges a process for its probes, and takes them away as needed. Drain it first. Sets its `window.review_ns`. */
enum window_wish probe_windows_review(struct probe_windows *windows, struct probed_process *host);

/* Before a thread or a process is freed. */
void probe_windows_forget_thread(struct probe_windows *windows, struct probed_thread *strand);
void probe_windows_forget_process(struct probe_windows *windows, struct probed_process *host);

/* Gives the herald the present coverage and cost of these processes, and returns the cost since the last time. */
struct probe_cost probe_windows_sum_up(struct probe_windows *windows, const struct vector *hosts);
