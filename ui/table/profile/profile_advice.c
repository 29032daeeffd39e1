#include "ui/table/profile/profile_advice.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "src/base/alloc.h"

/* The share of the CPU time, or in a profile of wall time of all of that, which sampling could not see. */
static double unsampled_share(const struct profile *profile)
{
	double sum = 0;

	if (!profile->sampling.wall)
		return profile->status.unsampleable.number;
	PROFILE_QUERY_EACH_STACK (stack, &(struct profile_query){ 0 }, profile)
		if (strcmp(profile_innermost_module(profile, stack), RUNNING_MODULE) == 0)
			sum += stack->weights.total;
	return sum > 0 ? sum / profile_summary_weight(profile) : 0;
}

static void advise_on_modules(const struct profile *profile, enum profile_grouping by, struct vector *advice)
{
	struct {
		double unnamed, lacking; /* Samples without a function, and without all that the rows are to show. */
	} *samples = alloc_zeroed(profile->modules.count, sizeof *samples);
	double least = PROFILE_NOTEWORTHY_SHARE * (double)profile->samples;

	PROFILE_QUERY_EACH_STACK (stack, &(struct profile_query){ 0 }, profile) {
		const struct frame *frame =
			profile_outermost(profile, &profile->frames.items[profile->nodes.items[stack->node].frame]);
		const struct symbol *symbol = &profile->symbols.items[frame->symbol];

		if (symbol->kind == SYMBOL_UNNAMED)
			samples[symbol->module].unnamed += stack->weights.samples;
		if (symbol->kind == SYMBOL_UNNAMED ||
		    (by == BY_LINE && (!frame->file || profile_lacks_inlined(&profile->modules.items[symbol->module]))))
			samples[symbol->module].lacking += stack->weights.samples;
	}
	for (size_t i = 1; i < profile->modules.count; i++) {
		const struct profile_module *module = &profile->modules.items[i];
		const char *lack = profile_summary_lack(module, samples[i].unnamed <= least && by == BY_LINE);

		if (strcmp(module->name, WAITING_MODULE) == 0 && *module->remark)
			vector_push(advice, alloc_string(module->remark));
		else if (samples[i].lacking > least && *lack)
			vector_push(advice, alloc_format("%s: %s", module->name, lack));
	}
	free(samples);
}

static bool lacks_mostly_python_callers(const struct profile *profile)
{
	double unread = 0;
	double cut = 0;

	PROFILE_QUERY_EACH_STACK (stack, &(struct profile_query){ 0 }, profile) {
		const char *gap = NULL;

		for (uint32_t node = stack->node; node && !gap; node = profile->nodes.items[node].parent) {
			const struct symbol *symbol =
				&profile->symbols.items[profile->frames.items[profile->nodes.items[node].frame].symbol];

			gap = symbol->kind == SYMBOL_GAP ? symbol->name : NULL;
		}
		if (gap)
			*(strcmp(gap, UNREAD_CALLERS_NAME) == 0 ? &unread : &cut) += stack->weights.samples;
	}
	return unread > cut;
}

static void advise_on_gaps(const struct profile *profile, struct vector *advice)
{
	const struct sampling_status *status = &profile->status;
	const struct sampling *sampling = &profile->sampling;
	bool has_missed = count_is_known(status->missed) && status->missed.number > 2 * PROFILE_NOTEWORTHY_SHARE;

	if (sampling->on_full == ON_FULL_DRAIN && !status->per_cpu && has_missed &&
	    !sampling_is_scaled(sampling, status))
		vector_push(
			advice,
			alloc_format("tasks ran before their first sample could be taken%s; run as root or with "
		                     "CAP_PERFMON, sample more often, or start the program under pfmtop with --follow "
		                     "exact%s",
		                     sampling->event.uses_core_counter ? ", or the event had to share a counter" : "",
		                     sampling->event.uses_core_counter ? ", or count fewer events" : ""));
	else if (status->missed_processes)
		vector_push(advice, alloc_string("some processes ended before they could be sampled; start the program "
		                                 "under pfmtop with --follow exact"));
	if (profile->samples >= PROFILE_FEW_SAMPLES && profile->unwound_stacks && !profile_has_whole_stacks(profile))
		vector_push(advice, alloc_format("totals are lower bounds, as some stacks %s",
		                                 lacks_mostly_python_callers(profile) ? PROFILE_SUMMARY_UNREAD_CALLERS
		                                                                      : PROFILE_SUMMARY_CUT_STACKS));
}

static const char *why_no_samples(const struct profile *profile)
{
	if (*profile->sampling.during && profile->calls == 0)
		return profile->sampling.slower_than_ns
		               ? "no call was that slow; lower --slower-than, or sample for longer"
		               : "no call both began and ended in that time; sample for longer";
	if (profile->status.missed.number > 0.5)
		return "sampling was off while the target ran; sample for longer, or as root";
	if (profile->sampling.wall)
		return "no interval of the target ended in that time; sample for longer";
	if (profile->sampling.off_cpu)
		return "the target never waited; see where it runs without --off-cpu";
	if (profile->sampling.event.is_clock && profile->status.unsampleable.number < 0.5)
		return "the target did too little; sample for longer or more often, or see where it waits with "
		       "--wall";
	return "the event was too rare in what could be sampled; sample for longer or more often";
}

void profile_advice_give(const struct profile *profile, enum profile_grouping by, struct vector *advice)
{
	const struct sampling_status *status = &profile->status;

	if (status->counts.lost)
		vector_push(advice, alloc_format("%" PRIu64 " samples were lost to a full buffer; sample less often, "
		                                 "give a larger --buffer, or use --stacks fp",
		                                 status->counts.lost));
	if (status->dropped)
		vector_push(advice, alloc_format("%" PRIu64 " samples were dropped to keep pfmtop's memory bounded; "
		                                 "sample less often, or use --stacks fp or none",
		                                 status->dropped));
	if (status->counts.throttled)
		vector_push(advice, alloc_string("the kernel held samples back, so some stretches have none; "
		                                 "sample less often"));
	if (profile->shortened_stacks)
		vector_push(advice, alloc_format("%" PRIu64 " samples were kept without their callers, because the "
		                                 "profile is full; sample for a shorter time",
		                                 profile->shortened_stacks));
	if (event_is_narrowed(&profile->sampling.event) && sampling_measures_time(&profile->sampling) &&
	    unsampled_share(profile) > PROFILE_NOTEWORTHY_SHARE)
		vector_push(advice, alloc_string("time in the kernel is not sampled without privilege; run as root or "
		                                 "with CAP_PERFMON, or set kernel.perf_event_paranoid to 1"));
	advise_on_gaps(profile, advice);
	if (profile_summary_has_too_few(profile) && profile->sampling.polls_waits)
		vector_push(advice, alloc_string("there are too few readings for the shares to be more than rough; "
		                                 "measure for longer"));
	else if (profile_summary_has_too_few(profile))
		vector_push(advice,
		            alloc_format("there are too few samples for the shares to be more than rough; sample for "
		                         "longer, or %s",
		                         sampling_is_scaled(&profile->sampling, status) ? "raise --budget"
		                         : sampling_measures_time(&profile->sampling) ||
		                                         profile->sampling.event.uses_core_counter
		                                 ? "more often with -F"
		                                 : "every event with -c 1"));
	if (status->stops_late)
		vector_push(
			advice,
			alloc_string(profile->sampling.event.is_clock
		                             ? "Linux 6.16 and 6.17 can hang if they stop a clock's full buffer, so "
		                               "pfmtop stops it a moment later; use another kernel for exact batches"
		                             : "each type of core counts its own batch, so pfmtop stops a full buffer "
		                               "a moment later; name one core's PMU for exact batches"));
	advise_on_modules(profile, by, advice);
	if (profile->samples == 0 && profile_summary_weight(profile) == 0)
		vector_push(advice, alloc_format("no sample was taken, as %s", why_no_samples(profile)));
}
