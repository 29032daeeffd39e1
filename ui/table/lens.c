#include "ui/table/lens.h"

#include <math.h>
#include <string.h>

const char *const lens_by_names[BY_COUNT] = { "function", "module", "line", "thread", "data" };

bool lens_shows(const struct lens *lens, const struct profile *profile, const struct stack *stack)
{
	const struct symbol *thread = &profile->symbols.items[stack->thread];

	return stack->weights.samples > 0 && (!lens->only_pid || thread->pid == lens->only_pid) &&
	       (!lens->only_tid || thread->tid == lens->only_tid) &&
	       (!lens->only_datum || stack->datum == lens->only_datum);
}

const struct stack *lens_next(const struct lens *lens, const struct profile *profile, const struct stack *after)
{
	while (++after < profile->stacks.items + profile->stacks.count)
		if (lens_shows(lens, profile, after))
			return after;
	return NULL;
}

bool lens_equals(const struct lens *a, const struct lens *b)
{
	return a->by == b->by && a->recent == b->recent && a->by_total == b->by_total && a->compares == b->compares &&
	       a->credits_inlined == b->credits_inlined && a->only_pid == b->only_pid && a->only_tid == b->only_tid &&
	       a->only_datum == b->only_datum && a->only_module == b->only_module && strcmp(a->filter, b->filter) == 0;
}

bool lens_knows_totals(const struct lens *lens, const struct profile *profile)
{
	return lens->by == BY_THREAD || lens->by == BY_DATA || profile_has_whole_stacks(profile);
}

double lens_weight(const struct lens *lens, const struct weights *weights)
{
	if (lens->compares)
		return fabs(weights->total - weights->baseline);
	return lens->recent ? weights->recent : weights->total;
}

double lens_percent(const struct lens *lens, const struct weights *part, const struct weights *whole)
{
	return lens_weight(lens, whole) > 0 ? 100 * lens_weight(lens, part) / lens_weight(lens, whole) : 0;
}
