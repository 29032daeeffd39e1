#include "ui/table/comparison/function_sums.h"

#include <stdlib.h>
#include <string.h>

#include "src/base/u64.h"

static bool is_same_event(const struct event *a, const struct event *b)
{
	return (a->is_clock && b->is_clock) ||
	       (a->code.type == b->code.type && a->code.config == b->code.config &&
	        a->code.config1 == b->code.config1) ||
	       strcmp(a->name, b->name) == 0;
}

bool function_sums_are_alike(const struct sampling *a, const struct sampling *b)
{
	return a->wall == b->wall && a->off_cpu == b->off_cpu && strcmp(a->during, b->during) == 0 &&
	       a->slower_than_ns == b->slower_than_ns && (sampling_has_waits(a) || is_same_event(&a->event, &b->event));
}

double function_sums_factor(const struct profile *profile)
{
	const struct sampling *sampling = &profile->sampling;

	return sampling_has_waits(sampling) || sampling_has_varying_period(sampling)
	               ? 1
	               : (double)sampling_period(sampling);
}

void function_sums_end_part(struct function_sums *sums, size_t part)
{
	const struct profile *profile = sums->running;
	struct hotspots list = { 0 };

	if (!sums->has_news)
		return;
	hotspots_build(&list, profile, &sums->query);
	/* A row that a later state lacks, as when its code has got a name, has lost its weight to another. */
	for (size_t i = sums->rows.count - sums->running_rows.count; i < sums->rows.count; i++) {
		struct function_sum *sum = &sums->rows.items[i];

		sum->parts[part] -= sum->amount;
		sum->amount = sum->samples = 0;
	}
	for (const struct hotspot *row = list.rows.items; row && row < list.rows.items + list.rows.count; row++) {
		const struct weights *weights = hotspots_first_weights(profile, &sums->query, row);
		uint32_t number = key_map_find(&sums->running_rows, row->key);

		if (weights->total <= 0)
			continue;
		if (!number) {
			ARRAY_PUSH(&sums->rows, (struct function_sum){ 0 });
			number = key_map_add(&sums->running_rows, row->key, sums->rows.count);
		}
		struct function_sum *sum = &sums->rows.items[number - 1];

		sum->symbol = row->symbol ? (uint32_t)(row->symbol - profile->symbols.items) : 0;
		sum->module = row->module;
		sum->amount = weights->total * function_sums_factor(profile);
		sum->samples = weights->samples;
		sum->parts[part] += sum->amount;
	}
	hotspots_free(&list);
	sums->has_news = false;
}

void function_sums_finish(struct function_sums *sums, size_t part)
{
	if (!sums->running)
		return;
	function_sums_end_part(sums, part);
	for (size_t i = sums->rows.count - sums->running_rows.count; i < sums->rows.count; i++)
		sums->rows.items[i].profile = sums->running;
	sums->length_ns += (double)delta_u64(sums->running->status.begin_ns, sums->running->status.end_ns);
	vector_push(&sums->profiles, sums->running);
	sums->running = NULL;
	key_map_free(&sums->running_rows);
}

void function_sums_take(struct function_sums *sums, struct profile *profile, size_t part)
{
	const struct sampling *sampling = &profile->sampling;
	const struct profile *first = sums->profiles.count ? sums->profiles.items[0] : sums->running;

	if (sampling->of_syscalls)
		return;
	if (first && (!function_sums_are_alike(&first->sampling, sampling) ||
	              first->sampling.focus.serial != sampling->focus.serial)) {
		sums->has_other_profiles = true;
		return;
	}
	if (sums->running && (sums->running->sampling.id != sampling->id || sums->running->names != profile->names))
		function_sums_finish(sums, part);
	profile_release(sums->running);
	sums->running = profile_retain(profile);
	sums->has_news = true;
}

void function_sums_free(struct function_sums *sums)
{
	VECTOR_EACH (struct profile, profile, &sums->profiles)
		profile_release(profile);
	vector_free(&sums->profiles);
	profile_release(sums->running);
	key_map_free(&sums->running_rows);
	free(sums->rows.items);
}
