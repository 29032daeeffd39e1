#include "src/profile/analysis/call_filter.h"

#include <stdlib.h>

#include "src/base/u64.h"

enum {
	MAX_HELD = 500000, /* Over eight minutes of one call at the usual rate. */
	MIN_BATCH = 100000,
};

/* A wait gets its weight when it ends, or at the end of an interval, so a call's samples can come a little late. */
static const uint64_t late_ns = NS_PER_SECOND;

void call_filter_free(struct call_filter *filter)
{
	free(filter->spans.ended.items);
	free(filter->spans.open.items);
	free(filter->held.items);
}

static int by_thread_and_time(const void *first, const void *second)
{
	const struct call_span *a = first;
	const struct call_span *b = second;

	return a->tid != b->tid ? ORDER(a->tid, b->tid) : ORDER(a->begin_ns, b->begin_ns);
}

/* Whether a weight falls in one of the spans, which are sorted and do not overlap. One without an end goes on. */
static bool is_in_span(const struct call_span *spans, size_t count, const struct held_weight *weight)
{
	struct call_span wanted = { weight->tid, .begin_ns = weight->time_ns };
	size_t after = 0;

	while (after < count) {
		size_t middle = after + (count - after) / 2;

		if (by_thread_and_time(&spans[middle], &wanted) <= 0)
			after = middle + 1;
		else
			count = middle;
	}
	return after > 0 && spans[after - 1].tid == weight->tid &&
	       (!spans[after - 1].end_ns || weight->time_ns <= spans[after - 1].end_ns);
}

/* Drops the ended calls that lie inside another, or that ended before `since_ns`. They must be sorted. */
static void tidy_spans(struct call_spans *spans, uint64_t since_ns)
{
	struct call_span *items = spans->ended.items;
	size_t kept = 0;

	for (size_t i = 0; i < spans->ended.count; i++)
		if (items[i].end_ns >= since_ns &&
		    (!kept || items[kept - 1].tid != items[i].tid || items[kept - 1].end_ns < items[i].end_ns))
			items[kept++] = items[i];
	spans->ended.count = kept;
}

void call_filter_settle(struct call_filter *filter, struct call_tree *tree, uint64_t sampled_until_ns)
{
	struct call_spans *spans = &filter->spans;
	size_t kept = 0;

	ARRAY_SORT(&spans->ended, by_thread_and_time);
	tidy_spans(spans, 0);
	for (size_t i = 0; i < filter->held.count; i++) {
		const struct held_weight *weight = &filter->held.items[i];

		if (is_in_span(spans->ended.items, spans->ended.count, weight))
			call_tree_add_weights(tree, weight->stack, weight->weights);
		else if (weight->time_ns >= spans->until_ns || is_in_span(spans->open.items, spans->open.count, weight))
			filter->held.items[kept++] = *weight;
	}
	filter->held.count = kept;
	filter->sampled_until_ns = max_u64(filter->sampled_until_ns, sampled_until_ns);
	tidy_spans(spans, delta_u64(late_ns, filter->sampled_until_ns));
	filter->settled_count = spans->ended.count + kept;
}

/* Bounds the memory even if no profile is published for a long time. */
static void settle_if_grown(struct call_filter *filter, struct call_tree *tree)
{
	if (filter->spans.ended.count + filter->held.count > 2 * filter->settled_count + MIN_BATCH)
		call_filter_settle(filter, tree, 0);
}

void call_filter_add(struct call_filter *filter, struct call_tree *tree, const struct held_weight *weight)
{
	if (!*tree->profile->sampling.during) {
		call_tree_add_weights(tree, weight->stack, weight->weights);
		return;
	}
	filter->sampled_until_ns = max_u64(filter->sampled_until_ns, weight->time_ns);
	if (filter->held.count < MAX_HELD)
		ARRAY_PUSH(&filter->held, *weight);
	else
		tree->dropped += (uint64_t)weight->weights.samples;
	settle_if_grown(filter, tree);
}

void call_filter_take_spans(struct call_filter *filter, struct call_tree *tree, struct call_spans *spans)
{
	for (size_t i = 0; i < spans->ended.count; i++)
		ARRAY_PUSH(&filter->spans.ended, spans->ended.items[i]);
	tree->profile->calls += spans->ended.count;
	free(spans->ended.items);
	free(filter->spans.open.items);
	filter->spans.open = spans->open;
	filter->spans.until_ns = spans->until_ns;
	ARRAY_SORT(&filter->spans.open, by_thread_and_time);
	settle_if_grown(filter, tree);
}
