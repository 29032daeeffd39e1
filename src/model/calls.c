#include "src/model/calls.h"

#include <stdlib.h>
#include <string.h>

#include "src/base/clock.h"

void calls_free_list(struct call_list *list)
{
	if (list)
		free(list->calls.items);
	free(list);
}

void calls_free_stats(struct call_stats *stats)
{
	if (!stats)
		return;
	for (struct function_calls *function = stats->functions; function < stats->functions + FUNCTION_LIMIT;
	     function++) {
		free(function->threads.items);
		free(function->slowest.calls.items);
		free(function->latest.calls.items);
	}
	event_list_release(stats->trigger.events);
	free(stats);
}

size_t calls_amount_count(const struct trigger *trigger)
{
	return AMOUNT_FIRST_EVENT + trigger->events->count;
}

struct count calls_amount(const struct trigger *trigger, const struct call *call, size_t amount)
{
	if ((amount != AMOUNT_WALL && call->changed_thread) ||
	    (amount >= AMOUNT_FIRST_EVENT && !trigger->events->events[amount - AMOUNT_FIRST_EVENT].via_perf))
		return count_unknown(VALUE_NOT_COUNTED, 0);
	double scale = amount >= AMOUNT_FIRST_EVENT ? trigger->events->events[amount - AMOUNT_FIRST_EVENT].scale : 0;

	return (struct count){ (double)call->amounts[amount] * (scale > 0 ? scale : 1),
		               .state = call->is_partial ? VALUE_ESTIMATED : VALUE_EXACT };
}

struct call calls_sum(const struct call_total *total)
{
	const struct call_counts *counts = &total->counts;
	struct call sum = { .is_partial = counts->partial || counts->changed_thread,
		            .changed_thread = counts->changed_thread && counts->changed_thread == counts->measured };

	memcpy(sum.amounts, total->sums, sizeof sum.amounts);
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
		                   clock_max(a->open_ns, b->open_ns) };
	for (size_t i = 0; i < AMOUNT_LIMIT; i++)
		sum->sums[i] += more->sums[i];
}
