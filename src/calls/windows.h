/*
 * When threads have probes. A process has them all the time while that is within its budget, and otherwise in windows
 * with gaps between them. A thread loses them for good once it has had --limit calls.
 */
#pragma once

#include "src/calls/herald.h"
#include "src/calls/meter.h"

/* Set the first six; the rest starts as zeros. */
struct windows {
	struct arming *arming;
	struct herald *herald;
	struct prices prices;
	bool is_partial; /* Only some threads of a process are measured. */
	double allowance; /* The share by which probes may slow a process; 0 for no limit. */
	double pool_ns; /* Of credit. */

	size_t strand_count, busy_count; /* The threads that share the memory, and those that ran at the start. */
	bool is_suspended;
	bool has_gaps;
	enum probe_method last_method;
	struct coverage ended; /* Of the threads that have gone. */
	struct probe_cost interval;
	double worst_share; /* Of a process's CPU time, over all of the run. */
};

enum window_wish {
	WINDOW_STAYS,
	WINDOW_MAY_OPEN, /* Call windows_open() if its code is still where it was. */
	WINDOW_MUST_CLOSE, /* For inherited probes, which their owner has to close. */
};

/* Gives a process's threads probes, if it can afford them. False if none of its threads can have any. */
bool windows_open(struct windows *windows, struct host *host, bool at_exec, struct error *why);
/* For a new thread of a process that has been opened. */
void windows_add_thread(struct windows *windows, struct strand *strand);
/* Closes a thread's probes. The calls under way in it count as abandoned, or else stay open. */
void windows_disarm(struct windows *windows, struct strand *strand, bool abandons);
/* Begins a gap for all its threads. */
void windows_pause(struct windows *windows, struct host *host);
/* Charges a process for its probes, and takes them away as needed. Drain it first. Sets its `window.review_ns`. */
enum window_wish windows_review(struct windows *windows, struct host *host);

/* Before a thread or a process is freed. */
void windows_forget_thread(struct windows *windows, struct strand *strand);
void windows_forget_process(struct windows *windows, struct host *host);

/* Gives the herald the present coverage and cost of these processes, and returns the cost since the last time. */
struct probe_cost windows_sum_up(struct windows *windows, const struct vector *hosts);
