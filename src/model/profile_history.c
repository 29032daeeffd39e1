#include "src/model/profile_history.h"

#include <stdlib.h>

#include "src/base/alloc.h"
#include "src/base/u64.h"

struct history_step {
	unsigned sampling_id;
	uint64_t begin_ns;
	struct profile figures; /* Without tables. */
	struct profile_delta gains;
};

static size_t bytes_of_step(const struct history_step *step)
{
	return sizeof *step + step->gains.stacks.count * sizeof *step->gains.stacks.items;
}

void profile_history_add(struct profile_history *chronicle, struct profile *profile)
{
	struct vector *profiles = &chronicle->profiles;
	struct profile *last = profiles->count ? profiles->items[profiles->count - 1] : NULL;
	bool goes_on = last && last->sampling.id == profile->sampling.id;
	struct history_step step = { profile->sampling.id, goes_on ? last->status.end_ns : profile->status.begin_ns,
		                     .gains = profile_delta(goes_on ? last : NULL, profile) };

	profile_copy_progress(&step.figures, profile);
	vector_push(&chronicle->steps, alloc_copy(&step, sizeof step));
	chronicle->bytes += bytes_of_step(&step) + (last && !goes_on ? profile_bytes(last) : 0);
	profiles->count -= goes_on;
	vector_push(profiles, profile_retain(profile));
	if (goes_on)
		profile_release(last);
}

static void drop_oldest(struct profile_history *chronicle)
{
	struct history_step *step = vector_shift(&chronicle->steps);
	const struct history_step *next = chronicle->steps.count ? chronicle->steps.items[0] : NULL;

	if (!next || next->sampling_id != step->sampling_id) {
		struct profile *profile = vector_shift(&chronicle->profiles);

		chronicle->bytes -= next ? profile_bytes(profile) : 0;
		profile_release(profile);
	}
	chronicle->bytes -= bytes_of_step(step);
	free(step->gains.stacks.items);
	free(step);
}

static const struct history_step *step_at(const struct profile_history *chronicle, size_t position)
{
	return chronicle->steps.items[position];
}

void profile_history_forget_before(struct profile_history *chronicle, uint64_t moment_ns)
{
	while (chronicle->steps.count > 1 && step_at(chronicle, 1)->figures.status.end_ns <= moment_ns)
		drop_oldest(chronicle);
}

void profile_history_clear(struct profile_history *chronicle)
{
	while (chronicle->steps.count)
		drop_oldest(chronicle);
	vector_free(&chronicle->steps);
	vector_free(&chronicle->profiles);
}

static const struct history_step *last_step(const struct profile_history *chronicle, uint64_t moment_ns)
{
	for (size_t i = chronicle->steps.count; i-- > 0;)
		if (step_at(chronicle, i)->figures.status.end_ns <= moment_ns)
			return step_at(chronicle, i);
	return NULL;
}

static void turn_back(struct profile *profile, const struct profile_history *chronicle, const struct history_step *then)
{
	struct stack *stacks = profile->stacks.items;
	uint64_t faded_ns = 0;

	for (size_t i = 0; i < profile->stacks.count; i++)
		stacks[i].weights.recent = 0;
	for (size_t i = chronicle->steps.count; i-- > 0;) {
		const struct history_step *step = step_at(chronicle, i);
		bool is_later = step->figures.status.end_ns > then->figures.status.end_ns;
		size_t count = step->sampling_id == then->sampling_id ? step->gains.stacks.count : 0;

		if (!is_later && !faded_ns && count)
			faded_ns = step->figures.status.end_ns;
		double left = is_later ? 0 : profile_decay_factor(delta_u64(step->figures.status.end_ns, faded_ns));

		for (const struct stack_delta *gain = step->gains.stacks.items; count > 0; count--, gain++) {
			struct weights *weights = &stacks[gain->stack].weights;

			if (is_later)
				profile_subtract_weights(weights, &gain->weights);
			weights->recent += left * gain->weights.recent;
		}
	}
	profile_copy_progress(profile, &then->figures);
}

struct profile *profile_history_at(const struct profile_history *chronicle, uint64_t moment_ns)
{
	const struct history_step *then = last_step(chronicle, moment_ns);

	VECTOR_EACH (struct profile, latest, &chronicle->profiles) {
		if (!then || latest->sampling.id != then->sampling_id)
			continue;
		if (latest->status.end_ns == then->figures.status.end_ns)
			return profile_retain(latest);
		struct profile *past = profile_copy(latest);

		turn_back(past, chronicle, then);
		return past;
	}
	return NULL;
}

struct profile_range profile_history_range(const struct profile_history *chronicle, uint64_t after_ns,
                                           uint64_t until_ns)
{
	const struct history_step *last = last_step(chronicle, until_ns);
	struct profile_range stretch = { 0 };

	VECTOR_EACH (const struct history_step, step, &chronicle->steps) {
		if (step->figures.status.end_ns <= after_ns || step->figures.status.end_ns > until_ns ||
		    step->sampling_id != last->sampling_id || step->figures.status.end_ns <= step->begin_ns)
			continue;
		stretch.sampling_id = step->sampling_id;
		stretch.length_ns += step->figures.status.end_ns - step->begin_ns;
		for (size_t i = 0; i < step->gains.stacks.count; i++)
			ARRAY_PUSH(&stretch.delta.stacks, step->gains.stacks.items[i]);
	}
	return stretch;
}
