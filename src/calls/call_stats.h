/*
 * Accumulates the statistics of a call request's calls in bounded memory, and posts them and the lists of single calls
 * to the front end. Collector thread only.
 */
#pragma once

#include "src/calls/call_poster.h"
#include "src/profile/analysis/call_filter.h"

/* The calls of one function in one thread. */
struct thread_call_stats {
	struct call_stats_builder *builder;
	size_t function;
	struct call_total total;
	struct distribution wall;
};

struct function_call_stats {
	struct function_calls summary; /* Its totals include only the threads that have ended. */
	struct vector threads; /* The `struct thread_call_stats` of each living thread. Owned. */
	struct distribution amounts[AMOUNT_LIMIT];
	/* The position of the fastest call in `summary.slowest`, which the next slower call replaces. */
	size_t fastest_kept;
	size_t next_latest; /* How many calls have been written to `summary.latest`, which is a ring. */
};

/* Set the first four; the rest starts as zeros. */
struct call_stats_builder {
	const struct call_request *request;
	struct call_poster *poster;
	double unix_offset; /* Turns seconds of the monotonic clock into Unix seconds. */
	double coverage; /* This and the next three go into `struct call_stats` as they are. */
	struct count probe_share;
	unsigned threads, threads_probed;

	struct copy_account *copies; /* Owned. Set it if calls get details. */
	struct function_call_stats functions[FUNCTION_LIMIT];
	struct call_list *unsent;
	/* Single calls wait for the next statistics, which tell the front end where a function is probed. */
	bool withholds_calls;
	uint64_t unlisted;
	uint64_t interval_end_ns; /* While an interval is being ended: the time that its updates get. Otherwise 0. */

	/* For a profile with `during`: a bit for the function whose calls it wants, and those not reported yet. */
	unsigned profiled_function;
	uint64_t profiled_slower_than_ns;
	struct call_spans spans;
};

void call_stats_free(struct call_stats_builder *builder);

struct thread_call_stats *call_stats_add_thread(struct call_stats_builder *builder, size_t function,
                                                const struct task *task);
/* Keeps the thread's total, and frees `thread`. A total with a tid of 0 goes only into the total of all threads. */
void call_stats_end_thread(struct thread_call_stats *thread);
/* The detail of the call, if any, must be that of a `struct call_evidence`. The caller keeps its reference. */
void call_stats_add_call(struct thread_call_stats *thread, const struct call *call);

/* Posts the single calls that wait. If the front end is too far behind, it drops them and counts them as unlisted. */
void call_stats_send_calls(struct call_stats_builder *builder);
/* The statistics so far, with one reference. The caller adds the floors. */
struct call_stats *call_stats_build(const struct call_stats_builder *builder, bool is_running);
/* Takes over the reference and posts the statistics, and after them the calls that were withheld. */
void call_stats_post(struct call_stats_builder *builder, struct call_stats *stats);
