#include "src/model/profile_history.h"

#include <stdlib.h>

#include "src/base/alloc.h"
#include "src/base/u64.h"

/* One published profile, as its difference from the one before. */
struct history_step {
	unsigned sampling_id;
	uint64_t begin_ns;
	struct profile progress; /* Only what profile_copy_progress() copies; it has no tables. */
	struct profile_delta delta;
};

static size_t bytes_of_step(const struct history_step *step)
{
	return sizeof *step + step->delta.stacks.count * sizeof *step->delta.stacks.items;
}

void profile_history_add(struct profile_history *history, struct profile *profile)
{
	struct vector *profiles = &history->profiles;
	struct profile *last = profiles->count ? profiles->items[profiles->count - 1] : NULL;
	bool same_request = last && last->sampling.id == profile->sampling.id;
	struct history_step step = { profile->sampling.id,
		                     same_request ? last->status.end_ns : profile->status.begin_ns,
		                     .delta = profile_delta(same_request ? last : NULL, profile) };

	profile_copy_progress(&step.progress, profile);
	vector_push(&history->steps, alloc_copy(&step, sizeof step));
	history->bytes += bytes_of_step(&step) + (last && !same_request ? profile_bytes(last) : 0);
	profiles->count -= same_request;
	vector_push(profiles, profile_retain(profile));
	if (same_request)
		profile_release(last);
}

static void drop_oldest(struct profile_history *history)
{
	struct history_step *step = vector_shift(&history->steps);
	const struct history_step *next = history->steps.count ? history->steps.items[0] : NULL;

	if (!next || next->sampling_id != step->sampling_id) {
		struct profile *profile = vector_shift(&history->profiles);

		history->bytes -= next ? profile_bytes(profile) : 0;
		profile_release(profile);
	}
	history->bytes -= bytes_of_step(step);
	free(step->delta.stacks.items);
	free(step);
}

static const struct history_step *step_at(const struct profile_history *history, size_t position)
{
	return history->steps.items[position];
}

void profile_history_forget_before(struct profile_history *history, uint64_t moment_ns)
{
	while (history->steps.count > 1 && step_at(history, 1)->progress.status.end_ns <= moment_ns)
		drop_oldest(history);
}

void profile_history_clear(struct profile_history *history)
{
	while (history->steps.count)
		drop_oldest(history);
	vector_free(&history->steps);
	vector_free(&history->profiles);
}

uint64_t profile_history_end_ns(const struct profile_history *history)
{
	return history->steps.count ? step_at(history, history->steps.count - 1)->progress.status.end_ns : 0;
}

static const struct history_step *last_step(const struct profile_history *history, uint64_t moment_ns)
{
	for (size_t i = history->steps.count; i-- > 0;)
		if (step_at(history, i)->progress.status.end_ns <= moment_ns)
			return step_at(history, i);
	return NULL;
}

/* Turns a copy of the latest profile into that of an earlier step, by taking the later deltas off it. */
static void rewind_profile(struct profile *profile, const struct profile_history *history,
                           const struct history_step *then)
{
	struct stack *stacks = profile->stacks.items;
	uint64_t faded_ns = 0;

	for (size_t i = 0; i < profile->stacks.count; i++)
		stacks[i].weights.recent = 0;
	for (size_t i = history->steps.count; i-- > 0;) {
		const struct history_step *step = step_at(history, i);
		bool is_later = step->progress.status.end_ns > then->progress.status.end_ns;
		size_t count = step->sampling_id == then->sampling_id ? step->delta.stacks.count : 0;

		if (!is_later && !faded_ns && count)
			faded_ns = step->progress.status.end_ns;
		double left = is_later ? 0 : profile_decay_factor(delta_u64(step->progress.status.end_ns, faded_ns));

		for (const struct stack_delta *change = step->delta.stacks.items; count > 0; count--, change++) {
			struct weights *weights = &stacks[change->stack].weights;

			if (is_later)
				profile_subtract_weights(weights, &change->weights);
			weights->recent += left * change->weights.recent;
		}
	}
	profile_copy_progress(profile, &then->progress);
}

struct profile *profile_history_at(const struct profile_history *history, uint64_t moment_ns)
{
	const struct history_step *then = last_step(history, moment_ns);

	VECTOR_EACH (struct profile, latest, &history->profiles) {
		if (!then || latest->sampling.id != then->sampling_id)
			continue;
		if (latest->status.end_ns == then->progress.status.end_ns)
			return profile_retain(latest);
		struct profile *past = profile_copy(latest);

		rewind_profile(past, history, then);
		return past;
	}
	return NULL;
}

struct profile_range profile_history_range(const struct profile_history *history, uint64_t after_ns, uint64_t until_ns)
{
	const struct history_step *last = last_step(history, until_ns);
	struct profile_range range = { 0 };

	VECTOR_EACH (const struct history_step, step, &history->steps) {
		if (step->progress.status.end_ns <= after_ns || step->progress.status.end_ns > until_ns ||
		    step->sampling_id != last->sampling_id || step->progress.status.end_ns <= step->begin_ns)
			continue;
		range.sampling_id = step->sampling_id;
		range.length_ns += step->progress.status.end_ns - step->begin_ns;
		for (size_t i = 0; i < step->delta.stacks.count; i++)
			ARRAY_PUSH(&range.delta.stacks, step->delta.stacks.items[i]);
	}
	return range;
}
