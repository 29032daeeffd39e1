#include "src/calls/call_stats.h"

#include <stdlib.h>
#include <string.h>

#include "src/base/alloc.h"
#include "src/model/source.h"

enum {
	CALLS_IN_A_LIST = 1024,
	UNREAD_UPDATES = 160, /* About 50M of calls. */
	MOST_ENDED_TRACKS = 2000,
};

void call_stats_free(struct call_stats_builder *book)
{
	for (struct function_call_stats *chapter = book->chapters; chapter < book->chapters + FUNCTION_LIMIT;
	     chapter++) {
		vector_free(&chapter->tracks);
		free(chapter->summary.threads.items);
		free(chapter->summary.slowest.calls.items);
		free(chapter->summary.latest.calls.items);
		for (size_t i = 0; i < AMOUNT_LIMIT; i++)
			distribution_free(&chapter->amounts[i]);
	}
	calls_free_list(book->unsent);
}

struct thread_call_stats *call_stats_add_thread(struct call_stats_builder *book, size_t function,
                                                const struct task *task)
{
	struct thread_call_stats *track = alloc_zeroed(1, sizeof *track);

	track->function = function;
	track->total = (struct call_total){ task->pid, .tid = task->tid };
	vector_push(&book->chapters[function].tracks, track);
	return track;
}

static void add_total(struct function_calls *function, const struct thread_call_stats *track, bool is_listed)
{
	struct call_total total = track->total;

	total.wall = distribution_percentiles(&track->wall);
	calls_add_total(&function->all, &total);
	if (is_listed)
		ARRAY_PUSH(&function->threads, total);
}

void call_stats_end_thread(struct call_stats_builder *book, struct thread_call_stats *track)
{
	struct function_call_stats *chapter = &book->chapters[track->function];

	add_total(&chapter->summary, track, track->total.tid && chapter->summary.threads.count < MOST_ENDED_TRACKS);
	vector_remove(&chapter->tracks, track);
	distribution_free(&track->wall);
	free(track);
}

static void keep(struct function_call_stats *chapter, const struct call *call)
{
	struct call_list *slowest = &chapter->summary.slowest;

	if (slowest->calls.count < CALLS_KEPT) {
		ARRAY_PUSH(&slowest->calls, *call);
		ARRAY_PUSH(&chapter->summary.latest.calls, *call);
	} else {
		chapter->summary.latest.calls.items[chapter->next_latest++ % CALLS_KEPT] = *call;
		if (call->amounts[AMOUNT_WALL] <= slowest->calls.items[chapter->fastest_kept].amounts[AMOUNT_WALL])
			return;
		slowest->calls.items[chapter->fastest_kept] = *call;
	}
	for (size_t i = 0; i < slowest->calls.count; i++)
		if (slowest->calls.items[i].amounts[AMOUNT_WALL] <
		    slowest->calls.items[chapter->fastest_kept].amounts[AMOUNT_WALL])
			chapter->fastest_kept = i;
}

void call_stats_add_call(struct call_stats_builder *book, struct thread_call_stats *track, const struct call *call)
{
	struct function_call_stats *chapter = &book->chapters[track->function];
	size_t amounts = call->changed_thread ? AMOUNT_WALL + 1 : calls_amount_count(book->request);

	calls_mark_counted_events(book->request, call);
	track->total.counts.measured++;
	track->total.counts.partial += call->is_partial;
	track->total.counts.changed_thread += call->changed_thread;
	distribution_add(&track->wall, call->amounts[AMOUNT_WALL]);
	for (size_t i = 0; i < amounts; i++) {
		track->total.sums[i] += call->amounts[i];
		distribution_add(&chapter->amounts[i], call->amounts[i]);
	}
	chapter->summary.has_nested |= call->depth > 0;
	keep(chapter, call);
	if (!book->request->lists_calls || call->amounts[AMOUNT_WALL] < book->request->slower_than_ns)
		return;
	if (!book->unsent)
		book->unsent = alloc_zeroed(1, sizeof *book->unsent);
	ARRAY_PUSH(&book->unsent->calls, *call);
	if (book->unsent->calls.count >= CALLS_IN_A_LIST)
		call_stats_send_calls(book);
}

void call_stats_send_calls(struct call_stats_builder *book)
{
	if (book->withholds_calls)
		return;
	if (book->unsent && mailbox_backlog(book->updates) < UNREAD_UPDATES) {
		mailbox_post(book->updates, alloc_copy(&(struct update){ UPDATE_CALLS, .calls = book->unsent },
		                                       sizeof(struct update)));
	} else if (book->unsent) {
		book->unlisted += book->unsent->calls.count;
		calls_free_list(book->unsent);
	}
	book->unsent = NULL;
}

static int compare_slowness(const void *first, const void *second)
{
	return ORDER(((const struct call *)second)->amounts[AMOUNT_WALL],
	             ((const struct call *)first)->amounts[AMOUNT_WALL]);
}

static int compare_lateness(const void *first, const void *second)
{
	return ORDER(((const struct call *)second)->time, ((const struct call *)first)->time);
}

static int compare_threads(const void *first, const void *second)
{
	const struct call_total *a = first;
	const struct call_total *b = second;

	return a->counts.entries != b->counts.entries ? ORDER(b->counts.entries, a->counts.entries)
	                                              : ORDER(a->tid, b->tid);
}

static struct call_list copy_sorted(const struct call_list *list, int (*compare)(const void *, const void *))
{
	struct call_list copy = { 0 };

	for (size_t i = 0; i < list->calls.count; i++)
		ARRAY_PUSH(&copy.calls, list->calls.items[i]);
	ARRAY_SORT(&copy.calls, compare);
	return copy;
}

static void summarise(const struct function_call_stats *chapter, struct function_calls *function)
{
	*function = chapter->summary;
	memset(&function->threads, 0, sizeof function->threads);
	for (size_t i = 0; i < chapter->summary.threads.count; i++)
		ARRAY_PUSH(&function->threads, chapter->summary.threads.items[i]);
	VECTOR_EACH (const struct thread_call_stats, track, &chapter->tracks)
		add_total(function, track, true);
	ARRAY_SORT(&function->threads, compare_threads);
	for (size_t i = 0; i < AMOUNT_LIMIT; i++)
		function->percentiles[i] = distribution_percentiles(&chapter->amounts[i]);
	function->all.wall = function->percentiles[AMOUNT_WALL];
	memcpy(function->wall_histogram, chapter->amounts[AMOUNT_WALL].counts, sizeof function->wall_histogram);
	function->slowest = copy_sorted(&chapter->summary.slowest, compare_slowness);
	function->latest = copy_sorted(&chapter->summary.latest, compare_lateness);
}

void call_stats_build(const struct call_stats_builder *book, struct call_stats *stats)
{
	stats->request = *book->request;
	event_list_retain(stats->request.events);
	stats->unlisted = book->unlisted;
	for (size_t i = 0; i < book->request->function_count; i++)
		summarise(&book->chapters[i], &stats->functions[i]);
}
