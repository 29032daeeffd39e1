#include "ui/table/comparison/function_diff.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "src/base/alloc.h"
#include "ui/table/profile/profile_diff.h"

enum {
	FEWEST_TESTED_SAMPLES = 8, /* With fewer in both sides together, no change could be significant. */
};

/* A function's sums in both recordings, by its common symbol. */
struct function_pair {
	struct function_sum sides[DIFF_SIDES];
};

/* How well a side's profiles have seen its target. */
struct profile_quality {
	double sample_amount; /* What a sample stands for, on average. */
	double unseen; /* The share of the amounts that is missing. */
	bool is_scaled;
};

static const struct profile *first_profile(const struct diff_basis *basis, size_t side)
{
	return basis->sides[side]->functions.profiles.items[0];
}

static bool check_profiles(const struct diff_basis *basis, struct error *why)
{
	for (size_t side = 0; side < DIFF_SIDES; side++)
		if (!basis->sides[side]->functions.profiles.count || basis->sides[side]->functions.length_ns <= 0)
			return error_set(why,
			                 "%s has no profile; to compare functions, record with pfmtop profile --record",
			                 basis->sides[side]->path);
	const struct sampling *old = &first_profile(basis, DIFF_OLD)->sampling;
	const struct sampling *new = &first_profile(basis, DIFF_NEW)->sampling;

	return function_sums_are_alike(old, new) ||
	       error_set(why,
	                 "%s has a profile of %s%s%s, and %s one of %s%s%s; to compare functions, record both in the "
	                 "same way",
	                 basis->sides[DIFF_OLD]->path, sampling_subject(old), *old->during ? " during " : "",
	                 old->during, basis->sides[DIFF_NEW]->path, sampling_subject(new),
	                 *new->during ? " during " : "", new->during);
}

/* Totals mean nothing if a profile covers only a part of its run, as one that was started on the screen does. */
static void choose_scales(struct function_diff *diff, const struct diff_basis *basis)
{
	const double nearly_all = 0.9;
	const double start_up_ns = 50e6;
	double shorter_ns =
		fmin(basis->sides[DIFF_OLD]->functions.length_ns, basis->sides[DIFF_NEW]->functions.length_ns);

	diff->is_of_rates = basis->is_of_rates;
	for (size_t side = 0; side < DIFF_SIDES; side++)
		diff->is_of_rates |= basis->sides[side]->functions.length_ns + start_up_ns <
		                     nearly_all * basis->sides[side]->totals.wall_ns;
	for (size_t side = 0; side < DIFF_SIDES; side++)
		diff->scales[side] = diff->is_of_rates ? shorter_ns / basis->sides[side]->functions.length_ns : 1;
}

static struct profile_quality quality_of(const struct function_sums *sums)
{
	struct profile_quality quality = { 0 };
	double amount = 0;
	double samples = 0;

	for (size_t i = 0; i < sums->rows.count; i++) {
		amount += sums->rows.items[i].amount;
		samples += sums->rows.items[i].samples;
	}
	VECTOR_EACH (const struct profile, profile, &sums->profiles) {
		bool is_scaled = sampling_is_scaled(&profile->sampling, &profile->status);
		double lost =
			(double)profile_lost(profile) / fmax((double)(profile->samples + profile_lost(profile)), 1);
		double missed = is_scaled || profile->sampling.polls_waits ? 0 : profile->status.missed.number;

		quality.is_scaled |= is_scaled;
		quality.unseen = fmax(quality.unseen, fmin(lost + missed, 1));
		quality.sample_amount = samples > 0 ? amount / samples : function_sums_factor(profile);
	}
	return quality;
}

static struct count amount_of(double amount, const struct profile_quality *quality, double scale)
{
	const double noteworthy_share = 0.05;
	struct count count = count_exact(amount, 0);

	if (quality->is_scaled || quality->unseen > noteworthy_share)
		count = (struct count){ amount, 1, .state = VALUE_ESTIMATED, .may_be_high = quality->is_scaled };
	return figure_diff_scaled(count, scale);
}

/* Whether a change exceeds what chance explains: that of sampling, that between runs, and for rates that over time. */
static void judge(struct function_change *row, const struct function_diff *diff, const struct diff_basis *basis,
                  const struct function_pair *pair, const struct profile_quality qualities[DIFF_SIDES], double risk)
{
	const struct sampling *sampling = &diff->match.profile->sampling;
	const double longest_reading_ns = 10e6; /* A long wait is one sample, but its length is known. */
	double noise = figure_diff_noise(basis, profile_diff_is_of_time(sampling) ? NULL : &sampling->event);
	double sample_amounts[DIFF_SIDES];
	double variance = 0;
	double unsteadiness = 0;

	for (size_t side = 0; side < DIFF_SIDES; side++) {
		const struct function_sum *sum = &pair->sides[side];
		double each = sum->samples > 0 ? sum->amount / sum->samples : qualities[side].sample_amount;

		sample_amounts[side] =
			diff->scales[side] * (sampling_has_waits(sampling) ? fmin(each, longest_reading_ns) : each);
		variance += pow(row->amounts[side].number * noise, 2) +
		            pow(row->amounts[!side].number * qualities[side].unseen, 2);
		if (diff->is_of_rates)
			unsteadiness += pow(
				recording_sums_margin(basis->sides[side], sum->parts, risk) * diff->scales[side], 2);
	}
	variance += statistics_sampling_variance(
		(double[]){ row->amounts[DIFF_OLD].number, row->amounts[DIFF_NEW].number }, sample_amounts);
	row->is_judged = !isnan(unsteadiness);
	row->is_significant = pow(row->gain, 2) > pow(statistics_critical_z(risk), 2) * variance + unsteadiness;
}

static bool is_left_out(const struct function_diff *diff, const struct profile *profile, uint32_t module)
{
	return diff->leaves_out_kernel && strcmp(profile->modules.items[module].name, KERNEL_NAME) == 0;
}

/* Returns a pair for each symbol of the common profile, for the caller to free. */
static struct function_pair *pair_up(struct function_diff *diff, const struct diff_basis *basis)
{
	size_t most = diff->match.profile->symbols.count + basis->sides[DIFF_OLD]->functions.rows.count +
	              basis->sides[DIFF_NEW]->functions.rows.count;
	struct function_pair *pairs = alloc_zeroed(most, sizeof *pairs);

	for (size_t side = 0; side < DIFF_SIDES; side++) {
		const struct function_sums *sums = &basis->sides[side]->functions;

		for (size_t i = 0; i < sums->rows.count; i++) {
			const struct function_sum *row = &sums->rows.items[i];

			if (is_left_out(diff, row->profile, row->module))
				continue;
			struct function_sum *sum =
				&pairs[symbol_match_find(&diff->match, row->profile, row->module, row->symbol)]
					 .sides[side];

			sum->amount += row->amount;
			sum->samples += row->samples;
			for (size_t part = 0; part < RECORDING_PARTS; part++)
				sum->parts[part] += row->parts[part];
		}
	}
	return pairs;
}

static int by_falling_change(const void *first, const void *second)
{
	const struct function_change *a = first;
	const struct function_change *b = second;
	int order = ORDER(fabs(b->gain), fabs(a->gain));

	return order ? order : strcmp(a->name, b->name) != 0 ? strcmp(a->name, b->name) : strcmp(a->module, b->module);
}

static bool is_tested(const struct function_pair *pair)
{
	return pair->sides[DIFF_OLD].samples + pair->sides[DIFF_NEW].samples >= FEWEST_TESTED_SAMPLES;
}

static void list_changes(struct function_diff *diff, const struct diff_basis *basis)
{
	struct function_pair *pairs = pair_up(diff, basis);
	const struct profile *common = diff->match.profile;
	struct profile_quality qualities[] = { quality_of(&basis->sides[DIFF_OLD]->functions),
		                               quality_of(&basis->sides[DIFF_NEW]->functions) };
	size_t tested = 0;

	for (size_t i = 0; i < common->symbols.count; i++)
		tested += is_tested(&pairs[i]);
	for (size_t i = 0; i < common->symbols.count; i++) {
		const struct symbol *symbol = &common->symbols.items[i];
		struct function_change row = { symbol->name, .module = common->modules.items[symbol->module].name };

		if (pairs[i].sides[DIFF_OLD].amount + pairs[i].sides[DIFF_NEW].amount <= 0)
			continue;
		for (size_t side = 0; side < DIFF_SIDES; side++) {
			row.amounts[side] =
				amount_of(pairs[i].sides[side].amount, &qualities[side], diff->scales[side]);
			diff->sums[side] += row.amounts[side].number;
		}
		row.gain = row.amounts[DIFF_NEW].number - row.amounts[DIFF_OLD].number;
		judge(&row, diff, basis, &pairs[i], qualities, basis->risk / fmax((double)tested, 1));
		ARRAY_PUSH(&diff->rows, row);
	}
	ARRAY_SORT(&diff->rows, by_falling_change);
	free(pairs);
}

bool function_diff_make(struct function_diff *diff, const struct diff_basis *basis, struct error *why)
{
	if (!check_profiles(basis, why))
		return false;
	const struct sampling *old = &first_profile(basis, DIFF_OLD)->sampling;
	const struct sampling *new = &first_profile(basis, DIFF_NEW)->sampling;

	*diff = (struct function_diff){ .unit = profile_diff_is_of_time(new) ? UNIT_TIME : UNIT_COUNT,
		                        .leaves_out_kernel = (old->event.scope ^ new->event.scope) & SCOPE_KERNEL };
	choose_scales(diff, basis);
	symbol_match_open(&diff->match, &basis->sides[DIFF_OLD]->functions.profiles,
	                  &basis->sides[DIFF_NEW]->functions.profiles);
	list_changes(diff, basis);
	return true;
}

void function_diff_add_stacks(struct function_diff *diff, const struct diff_basis *basis)
{
	for (size_t side = 0; side < DIFF_SIDES; side++) {
		VECTOR_EACH (const struct profile, profile, &basis->sides[side]->functions.profiles) {
			double factor = function_sums_factor(profile) * diff->scales[side];

			PROFILE_QUERY_EACH_STACK (stack, &(struct profile_query){ 0 }, profile)
				if (!diff->leaves_out_kernel ||
				    strcmp(profile_innermost_module(profile, stack), KERNEL_NAME) != 0)
					symbol_match_add_stack(&diff->match, profile, stack,
					                       factor * stack->weights.total, side == DIFF_OLD);
		}
	}
}

void function_diff_free(struct function_diff *diff)
{
	symbol_match_close(&diff->match);
	free(diff->rows.items);
}
