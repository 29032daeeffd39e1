#include "src/calls/call_stats.h"

#include <stdlib.h>
#include <string.h>

#include "src/base/alloc.h"
#include "src/base/clock.h"
#include "src/calls/call_evidence.h"

enum {
	CALLS_PER_UPDATE = 1024,
	MAX_UNREAD_UPDATES = 160, /* About 50 MB of calls. */
	MAX_ENDED_THREADS = 2000, /* Later ones are only in the total of all threads. */
};

/* A listed call gets its stack if it takes this long, if it is among the slowest so far, or with --slower-than. */
static const uint64_t slow_call_ns = NS_PER_MS;

void call_stats_free(struct call_stats_builder *builder)
{
	for (size_t i = 0; i < FUNCTION_LIMIT; i++) {
		vector_free(&builder->functions[i].threads);
		calls_free_function(&builder->functions[i].summary);
		for (size_t amount = 0; amount < AMOUNT_LIMIT; amount++)
			distribution_free(&builder->functions[i].amounts[amount]);
	}
	calls_free_list(builder->unsent);
	free(builder->spans.ended.items);
	stack_copy_close_account(builder->copies);
}

struct thread_call_stats *call_stats_add_thread(struct call_stats_builder *builder, size_t function,
                                                const struct task *task)
{
	struct thread_call_stats *thread = alloc_zeroed(1, sizeof *thread);

	*thread = (struct thread_call_stats){ builder, function, .total = { task->pid, .tid = task->tid } };
	vector_push(&builder->functions[function].threads, thread);
	return thread;
}

static void add_total(struct function_calls *summary, const struct thread_call_stats *thread, bool is_listed)
{
	struct call_total total = thread->total;

	total.wall = distribution_percentiles(&thread->wall);
	calls_add_total(&summary->all, &total);
	if (is_listed)
		ARRAY_PUSH(&summary->threads, total);
}

void call_stats_end_thread(struct thread_call_stats *thread)
{
	struct function_call_stats *function = &thread->builder->functions[thread->function];

	add_total(&function->summary, thread, thread->total.tid && function->summary.threads.count < MAX_ENDED_THREADS);
	vector_remove(&function->threads, thread);
	distribution_free(&thread->wall);
	free(thread);
}

/* Puts a call among the latest and, if it is one of them, the slowest. Returns whether it is. */
static bool keep_call(struct function_call_stats *function, const struct call *call)
{
	struct call_list *slowest = &function->summary.slowest;

	if (slowest->calls.count < CALLS_KEPT) {
		calls_put(&function->summary.latest, slowest->calls.count, call);
		calls_put(slowest, slowest->calls.count, call);
	} else {
		calls_put(&function->summary.latest, function->next_latest++ % CALLS_KEPT, call);
		if (call->amounts[AMOUNT_WALL] <= slowest->calls.items[function->fastest_kept].amounts[AMOUNT_WALL])
			return false;
		calls_put(slowest, function->fastest_kept, call);
	}
	for (size_t i = 0; i < slowest->calls.count; i++)
		if (slowest->calls.items[i].amounts[AMOUNT_WALL] <
		    slowest->calls.items[function->fastest_kept].amounts[AMOUNT_WALL])
			function->fastest_kept = i;
	return true;
}

static void list_call(struct call_stats_builder *builder, struct call call, bool is_slow)
{
	struct call_evidence *values = !is_slow && call.detail && builder->request->takes_arguments
	                                       ? call_evidence_copy_values((struct call_evidence *)call.detail)
	                                       : NULL;

	if (!is_slow)
		call.detail = (struct call_detail *)values;
	if (!builder->unsent)
		builder->unsent = alloc_zeroed(1, sizeof *builder->unsent);
	calls_put(builder->unsent, builder->unsent->calls.count, &call);
	call_detail_release((struct call_detail *)values);
	if (builder->unsent->calls.count >= CALLS_PER_UPDATE)
		call_stats_send_calls(builder);
}

void call_stats_add_call(struct thread_call_stats *thread, const struct call *call)
{
	struct call_stats_builder *builder = thread->builder;
	struct function_call_stats *function = &builder->functions[thread->function];
	size_t amounts = call->changed_thread ? AMOUNT_WALL + 1 : calls_amount_count(builder->request);

	calls_mark_counted_events(builder->request, call);
	thread->total.counts.measured++;
	thread->total.counts.partial += call->is_partial;
	thread->total.counts.changed_thread += call->changed_thread;
	distribution_add(&thread->wall, call->amounts[AMOUNT_WALL]);
	for (size_t i = 0; i < amounts; i++) {
		if (i >= AMOUNT_FIRST_EVENT && call->unknown_events & calls_event_bit(i)) {
			thread->total.missed_ns[i - AMOUNT_FIRST_EVENT] += call->amounts[AMOUNT_CPU];
			continue;
		}
		thread->total.sums[i] += call->amounts[i];
		distribution_add(&function->amounts[i], call->amounts[i]);
	}
	function->summary.has_nested |= call->depth > 0;
	bool is_slow = keep_call(function, call) || builder->request->slower_than_ns ||
	               call->amounts[AMOUNT_WALL] >= slow_call_ns;

	if (builder->request->lists_calls && call->amounts[AMOUNT_WALL] >= builder->request->slower_than_ns)
		list_call(builder, *call, is_slow);
}

static void post(const struct call_stats_builder *builder, struct update update)
{
	call_poster_post(builder->poster, builder->request, update);
}

static uint64_t time_of_update(const struct call_stats_builder *builder)
{
	return builder->interval_end_ns ? builder->interval_end_ns : clock_now();
}

void call_stats_send_calls(struct call_stats_builder *builder)
{
	if (builder->withholds_calls || !builder->unsent)
		return;
	if (call_poster_backlog(builder->poster) < MAX_UNREAD_UPDATES) {
		builder->unsent->end_ns = time_of_update(builder);
		post(builder, (struct update){ UPDATE_CALLS, .calls = builder->unsent });
	} else {
		builder->unlisted += builder->unsent->calls.count;
		calls_free_list(builder->unsent);
	}
	builder->unsent = NULL;
}

static int slowest_first(const void *first, const void *second)
{
	return ORDER(((const struct call *)second)->amounts[AMOUNT_WALL],
	             ((const struct call *)first)->amounts[AMOUNT_WALL]);
}

static int latest_first(const void *first, const void *second)
{
	return ORDER(((const struct call *)second)->time, ((const struct call *)first)->time);
}

static int most_entries_first(const void *first, const void *second)
{
	const struct call_total *a = first;
	const struct call_total *b = second;

	return a->counts.entries != b->counts.entries ? ORDER(b->counts.entries, a->counts.entries)
	                                              : ORDER(a->tid, b->tid);
}

static void summarise(const struct function_call_stats *function, struct function_calls *summary)
{
	calls_copy_function(summary, &function->summary);
	VECTOR_EACH (const struct thread_call_stats, thread, &function->threads)
		add_total(summary, thread, true);
	for (size_t i = 0; i < AMOUNT_LIMIT; i++)
		summary->percentiles[i] = distribution_percentiles(&function->amounts[i]);
	summary->all.wall = summary->percentiles[AMOUNT_WALL];
	memcpy(summary->wall_histogram, function->amounts[AMOUNT_WALL].counts, sizeof summary->wall_histogram);
	ARRAY_SORT(&summary->threads, most_entries_first);
	ARRAY_SORT(&summary->slowest.calls, slowest_first);
	ARRAY_SORT(&summary->latest.calls, latest_first);
}

struct call_stats *call_stats_build(const struct call_stats_builder *builder, bool is_running)
{
	struct call_stats *stats = calls_retain_stats(alloc_zeroed(1, sizeof *stats));

	stats->request = *builder->request;
	event_list_retain(stats->request.events);
	stats->end_ns = time_of_update(builder);
	stats->is_running = is_running;
	stats->threads = builder->threads;
	stats->threads_probed = builder->threads_probed;
	stats->probe_share = builder->probe_share;
	stats->coverage = builder->coverage;
	stats->unlisted = builder->unlisted;
	for (size_t i = 0; i < builder->request->function_count; i++)
		summarise(&builder->functions[i], &stats->functions[i]);
	return stats;
}

void call_stats_post(struct call_stats_builder *builder, struct call_stats *stats)
{
	post(builder, (struct update){ UPDATE_CALL_STATS, .call_stats = stats });
	builder->withholds_calls = false;
	call_stats_send_calls(builder);
}
