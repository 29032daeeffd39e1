#include "src/model/calls.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "src/base/alloc.h"
#include "src/base/u64.h"

void calls_put(struct call_list *list, size_t position, const struct call *call)
{
	call_detail_retain(call->detail);
	if (position == list->calls.count) {
		ARRAY_PUSH(&list->calls, *call);
		return;
	}
	call_detail_release(list->calls.items[position].detail);
	list->calls.items[position] = *call;
}

static void unshare_list(struct call_list *list)
{
	ARRAY_UNSHARE(&list->calls);
	for (size_t i = 0; i < list->calls.count; i++)
		call_detail_retain(list->calls.items[i].detail);
}

static void clear_list(struct call_list *list)
{
	for (size_t i = 0; i < list->calls.count; i++)
		call_detail_release(list->calls.items[i].detail);
	free(list->calls.items);
}

void calls_free_list(struct call_list *list)
{
	if (list)
		clear_list(list);
	free(list);
}

size_t calls_list_bytes(const struct call_list *list)
{
	size_t bytes = list->calls.count * sizeof(struct call);

	for (size_t i = 0; i < list->calls.count; i++)
		bytes += call_detail_bytes(list->calls.items[i].detail);
	return bytes;
}

void calls_copy_function(struct function_calls *copy, const struct function_calls *calls)
{
	*copy = *calls;
	ARRAY_UNSHARE(&copy->threads);
	unshare_list(&copy->slowest);
	unshare_list(&copy->latest);
}

void calls_free_function(struct function_calls *calls)
{
	free(calls->threads.items);
	clear_list(&calls->slowest);
	clear_list(&calls->latest);
}

struct call_stats *calls_retain_stats(struct call_stats *stats)
{
	if (stats)
		atomic_fetch_add(&stats->references, 1);
	return stats;
}

void calls_release_stats(struct call_stats *stats)
{
	if (!stats || atomic_fetch_sub(&stats->references, 1) > 1)
		return;
	for (size_t i = 0; i < FUNCTION_LIMIT; i++)
		calls_free_function(&stats->functions[i]);
	event_list_release(stats->request.events);
	free(stats);
}

struct call_stats *calls_copy_stats(const struct call_stats *stats)
{
	struct call_stats *copy = alloc_copy(stats, sizeof *stats);

	atomic_init(&copy->references, 1);
	event_list_retain(copy->request.events);
	for (size_t i = 0; i < FUNCTION_LIMIT; i++)
		calls_copy_function(&copy->functions[i], &stats->functions[i]);
	return copy;
}

struct call_list *calls_copy_list(const struct call_list *list)
{
	struct call_list *copy = alloc_copy(list, sizeof *list);

	unshare_list(copy);
	return copy;
}

size_t calls_stats_bytes(const struct call_stats *stats)
{
	size_t bytes = sizeof *stats;

	for (const struct function_calls *calls = stats->functions; calls < stats->functions + FUNCTION_LIMIT; calls++)
		bytes += calls->threads.capacity * sizeof(struct call_total) + calls_list_bytes(&calls->slowest) +
		         calls_list_bytes(&calls->latest);
	return bytes;
}

double calls_round_coverage(double share)
{
	return fmin(fmax(round(1000 * share), 2), 999) / 1000;
}

double calls_extrapolation_factor(const struct call_stats *stats)
{
	/*
	 * A thread's own work in a window is its CPU time less the probes' estimated cost. That is too uncertain if the
	 * cost is the larger part.
	 */
	double share = stats->probe_share.number;
	bool is_certain = count_is_known(stats->probe_share) && share <= stats->coverage * (1 - share);

	return stats->coverage == 1 ? 1 : is_certain && !stats->request.limit ? 1 / stats->coverage : 0;
}

bool calls_are_incomplete(const struct call_stats *stats, const struct call_counts *counts)
{
	return stats->coverage < 1 || (stats->request.limit && counts->measured >= stats->request.limit);
}

bool calls_have_spreads(const struct function_calls *calls)
{
	for (size_t bin = 0; bin < LOG2_BINS; bin++)
		if (calls->wall_histogram[bin])
			return true;
	return calls->all.counts.measured == 0;
}

size_t calls_amount_count(const struct call_request *request)
{
	return AMOUNT_FIRST_EVENT + request->events->count;
}

void calls_mark_counted_events(const struct call_request *request, const struct call *call)
{
	for (size_t i = 0; i < request->events->count; i++)
		if (request->events->events[i].has_counted && call->amounts[AMOUNT_FIRST_EVENT + i] > 0)
			atomic_store(request->events->events[i].has_counted, true);
}

uint32_t calls_event_bit(size_t amount)
{
	return amount < AMOUNT_FIRST_EVENT ? 0 : UINT32_C(1) << (amount - AMOUNT_FIRST_EVENT);
}

struct count calls_amount(const struct call_request *request, const struct call *call, size_t amount)
{
	const struct event *event =
		amount >= AMOUNT_FIRST_EVENT ? &request->events->events[amount - AMOUNT_FIRST_EVENT] : NULL;

	if ((amount != AMOUNT_WALL && call->changed_thread) || call->unknown_events & calls_event_bit(amount) ||
	    (event && (!event->via_perf || (event->has_counted && !atomic_load(event->has_counted)))))
		return count_unknown(VALUE_NOT_COUNTED, 0);
	double scale = event ? event->scale : 0;
	uint64_t missed_ns = event && call->missed_ns ? call->missed_ns[amount - AMOUNT_FIRST_EVENT] : 0;

	return (struct count){ (double)call->amounts[amount] * (scale > 0 ? scale : 1),
		               missed_ns ? (float)delta_u64(missed_ns, call->amounts[AMOUNT_CPU]) : 0, (float)missed_ns,
		               .state = call->is_partial || missed_ns ? VALUE_ESTIMATED : VALUE_EXACT };
}

struct count calls_off_cpu(const struct call *call, bool is_blocked)
{
	if (!call->has_off_cpu)
		return count_unknown(VALUE_NOT_COUNTED, 0);
	return (struct count){ (double)(is_blocked ? call->blocked_ns : call->wait_ns),
		               .state = call->is_partial || call->is_split_in_doubt ? VALUE_ESTIMATED : VALUE_EXACT,
		               .may_be_high = is_blocked && call->is_split_in_doubt };
}

struct call calls_sum(const struct call_total *total)
{
	const struct call_counts *counts = &total->counts;
	struct call sum = { .is_partial = counts->partial || counts->changed_thread,
		            .changed_thread = counts->changed_thread && counts->changed_thread == counts->measured };

	memcpy(sum.amounts, total->sums, sizeof sum.amounts);
	sum.missed_ns = total->missed_ns;
	for (size_t i = 0; i < EVENT_LIMIT; i++)
		if (total->missed_ns[i] && total->missed_ns[i] >= total->sums[AMOUNT_CPU])
			sum.unknown_events |= UINT32_C(1) << i;
	return sum;
}

void calls_add_total(struct call_total *sum, const struct call_total *more)
{
	struct call_counts *a = &sum->counts;
	const struct call_counts *b = &more->counts;

	*a = (struct call_counts){ a->entries + b->entries,
		                   a->skipped + b->skipped,
		                   a->measured + b->measured,
		                   a->abandoned + b->abandoned,
		                   a->open + b->open,
		                   a->past_limit + b->past_limit,
		                   a->exits + b->exits,
		                   a->lost + b->lost,
		                   a->partial + b->partial,
		                   a->changed_thread + b->changed_thread,
		                   max_u64(a->open_ns, b->open_ns) };
	for (size_t i = 0; i < AMOUNT_LIMIT; i++)
		sum->sums[i] += more->sums[i];
	for (size_t i = 0; i < EVENT_LIMIT; i++)
		sum->missed_ns[i] += more->missed_ns[i];
}
