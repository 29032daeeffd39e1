#include "ui/table/profile/profile_diff.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "src/base/alloc.h"

bool profile_diff_is_of_time(const struct sampling *sampling)
{
	return sampling_has_waits(sampling) || sampling->event.is_clock;
}

/* What turns a weight into a percentage of the wall time, or into events a second. */
static double rate_factor(const struct sampling *sampling, const struct profile_range *range)
{
	bool weighs_samples = !sampling_has_waits(sampling) && !sampling_has_varying_period(sampling);

	return (weighs_samples ? (double)sampling_period(sampling) : 1) *
	       (profile_diff_is_of_time(sampling) ? 100 : NS_PER_SECOND) / (double)range->length_ns;
}

static void add_range(struct profile *diff, const struct profile_range *range, bool is_baseline)
{
	double factor = rate_factor(&diff->sampling, range);

	for (size_t i = 0; i < range->delta.stacks.count; i++) {
		const struct stack_delta *delta = &range->delta.stacks.items[i];
		struct weights *weights = &diff->stacks.items[delta->stack].weights;

		weights->samples++; /* A long wait gains time without a new sample. */
		*(is_baseline ? &weights->baseline : &weights->total) += factor * delta->weights.total;
	}
}

static bool fits(const struct profile *profile, const struct profile_range *range)
{
	for (size_t i = 0; i < range->delta.stacks.count; i++)
		if (range->delta.stacks.items[i].stack >= profile->stacks.count)
			return false;
	return range->sampling_id == profile->sampling.id;
}

struct profile *profile_diff_create(const struct profile *profile, const struct profile_range *shown,
                                    const struct profile_range *baseline)
{
	if (!fits(profile, shown) || !fits(profile, baseline))
		return NULL;
	struct profile *diff = alloc_copy(profile, sizeof *profile);

	diff->stacks.items = alloc_copy(profile->stacks.items, profile->stacks.count * sizeof(struct stack));
	for (size_t i = 0; i < diff->stacks.count; i++)
		diff->stacks.items[i].weights = (struct weights){ 0 };
	add_range(diff, shown, false);
	add_range(diff, baseline, true);
	return diff;
}

void profile_diff_free(struct profile *diff)
{
	if (diff)
		free(diff->stacks.items);
	free(diff);
}

void profile_diff_name_unit(const struct sampling *sampling, char *text, size_t size)
{
	if (profile_diff_is_of_time(sampling))
		snprintf(text, size, "%s", sampling->wall ? "WALL%" : sampling->off_cpu ? "BLOCK%" : "CPU%");
	else
		snprintf(text, size, "%s/s", sampling->event.name);
}
