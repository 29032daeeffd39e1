#include "ui/table/profile/profile_summary.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "src/base/alloc.h"
#include "src/base/function_name.h"
#include "src/base/text.h"

enum {
	FEW_SAMPLES = 100,
	FUNCTION_WIDTH = 32,
};

static const double noteworthy_share = 0.05;

static void add_number(struct vector *phrases, const char *format, uint64_t number, enum unit unit)
{
	char text[NUMBER_SIZE];

	number_format(text, (double)number, unit);
	vector_push(phrases, alloc_format(format, text));
}

static void add_share(struct vector *phrases, const char *format, struct count share)
{
	char text[NUMBER_SIZE];

	number_format_count(text, count_scale(share, 100), UNIT_PERCENT);
	text_append(text, sizeof text, "%s", count_is_known(share) ? "%" : "");
	vector_push(phrases, alloc_format(format, text));
}

uint64_t profile_summary_frequency(const struct profile *profile)
{
	uint64_t lowered = profile->status.counts.lowered_frequency;

	return lowered ? lowered : profile->sampling.frequency;
}

static char *describe_event(const struct profile *profile)
{
	const struct sampling *sampling = &profile->sampling;
	const struct event *event = &sampling->event;
	const char *mark = event_is_narrowed(event) ? ":u" : "";
	char period[NUMBER_SIZE];

	if (sampling_has_waits(sampling))
		return alloc_string(sampling->wall ? "wall time" : "time blocked");
	if (sampling->frequency)
		return alloc_format("%s%s at %" PRIu64 " Hz", event->name, mark, profile_summary_frequency(profile));
	number_format(period, (double)sampling->period, event->is_clock ? UNIT_TIME : UNIT_INTEGER);
	return alloc_format("%s%s every %s", event->name, mark, period);
}

static char *describe_calls(const struct profile *profile)
{
	char function[NAME_SIZE];
	char least[NUMBER_SIZE];

	function_name_shorten(profile->sampling.during, FUNCTION_WIDTH, function, sizeof function);
	number_format(least, (double)profile->sampling.slower_than_ns, UNIT_TIME);
	return alloc_format(profile->sampling.slower_than_ns ? "during %" PRIu64 " call%s of %s slower than %s"
	                                                     : "during %" PRIu64 " call%s of %s",
	                    profile->calls, profile->calls == 1 ? "" : "s", function, least);
}

struct count profile_summary_coverage(const struct profile *profile)
{
	struct count coverage = profile->status.missed;

	coverage.number = count_is_known(coverage) ? 1 - coverage.number : 0;
	return coverage;
}

static double total_weight(const struct profile *profile)
{
	double sum = 0;

	PROFILE_QUERY_EACH_STACK (stack, &(struct profile_query){ 0 }, profile)
		sum += stack->weights.total;
	return sum;
}

/* The share of the CPU time, or in a profile of wall time of all of that, which sampling could not see. */
static double unsampled_share(const struct profile *profile)
{
	double sum = 0;

	if (!profile->sampling.wall)
		return profile->status.unsampleable.number;
	PROFILE_QUERY_EACH_STACK (stack, &(struct profile_query){ 0 }, profile)
		if (strcmp(profile_innermost_module(profile, stack), RUNNING_MODULE) == 0)
			sum += stack->weights.total;
	return sum > 0 ? sum / total_weight(profile) : 0;
}

static void describe_amount(const struct profile *profile, struct vector *phrases)
{
	static const char *const counts[3][2] = { { "%s sample", "%s samples" },
		                                  { "%s wait", "%s waits" },
		                                  { "%s reading", "%s readings" } };
	const struct sampling *sampling = &profile->sampling;
	char format[32];

	snprintf(format, sizeof format, "%s%s",
	         counts[sampling->polls_waits ? 2 : sampling->off_cpu][profile->samples != 1],
	         profile_summary_has_too_few(profile) ? " (too few)" : "");
	if (sampling->polls_waits)
		add_number(phrases, "%s in all threads", (uint64_t)total_weight(profile), UNIT_TIME);
	if (!sampling->polls_waits || profile->samples || profile_summary_has_too_few(profile))
		add_number(phrases, format, profile->samples, UNIT_COUNT);
}

void profile_summary_samples(const struct profile *profile, bool with_totals, struct vector *phrases)
{
	const struct sampling_status *status = &profile->status;
	enum event_scope scope = profile->sampling.event.scope;

	vector_push(phrases, describe_event(profile));
	if (*profile->sampling.during)
		vector_push(phrases, describe_calls(profile));
	if (with_totals)
		describe_amount(profile, phrases);
	if (!profile->sampling.polls_waits || profile_lost(profile))
		add_number(phrases, "%s lost", profile_lost(profile), UNIT_COUNT);
	if (!profile->sampling.polls_waits || status->counts.throttled)
		add_number(phrases, "%s held back", status->counts.throttled, UNIT_COUNT);
	if (sampling_has_varying_period(&profile->sampling))
		vector_push(phrases, alloc_string("weighted by period"));
	if (status->counts.skipped)
		add_number(phrases, "%s skipped by the kernel", status->counts.skipped, UNIT_COUNT);
	if (scope != SCOPE_BOTH && sampling_measures_time(&profile->sampling) && !profile->sampling.polls_waits)
		add_share(phrases, scope == SCOPE_USER ? "kernel time, not sampled: %s" : "user time, not sampled: %s",
		          status->unsampleable);
	if (sampling_is_scaled(&profile->sampling, status))
		add_share(phrases, "scaled from windows that cover %s", profile_summary_coverage(profile));
	else if (count_is_known(status->missed) && status->missed.number >= 0.01)
		add_share(phrases, "CPU time with sampling off: %s", status->missed);
	if (with_totals && profile->unwound_stacks)
		add_share(phrases, "%s whole stacks",
		          count_exact((double)profile->whole_stacks / (double)profile->unwound_stacks, 0));
	if (with_totals && profile_has_late_stacks(profile))
		add_share(phrases, "%s with callers read later",
		          count_exact((double)profile->late_stacks / (double)profile->unwound_stacks, 0));
}

static char *describe_sizes(const struct sampling_status *status)
{
	char sizes[2][NUMBER_SIZE];

	for (size_t i = 0; i < 2; i++) {
		uint64_t kib = (i ? status->largest_buffer : status->smallest_buffer) >> 10;

		snprintf(sizes[i], NUMBER_SIZE, kib < 1024 ? "%" PRIu64 "K" : "%" PRIu64 "M",
		         kib < 1024 ? kib : kib >> 10);
	}
	return alloc_format(status->smallest_buffer == status->largest_buffer ? "buffer %s" : "buffers %s to %s",
	                    sizes[0], sizes[1]);
}

void profile_summary_buffers(const struct profile *profile, struct vector *phrases)
{
	const struct sampling_status *status = &profile->status;
	enum on_full on_full = profile->sampling.on_full;

	if (profile->sampling.has_no_event)
		return;
	vector_push(phrases, alloc_format("%u of %u %s", status->places_sampled, status->places,
	                                  status->per_cpu ? "CPUs" : "threads"));
	if (status->largest_buffer)
		vector_push(phrases, describe_sizes(status));
	vector_push(phrases, alloc_format(status->entries ? "%s at %" PRIu64 : "%s", sampling_on_full_names[on_full],
	                                  status->entries));
	add_number(phrases, status->counts.notifications == 1 ? "%s notification" : "%s notifications",
	           status->counts.notifications, UNIT_COUNT);
	if (on_full == ON_FULL_DRAIN)
		return;
	add_number(phrases, status->counts.restarts == 1 ? "%s restart" : "%s restarts", status->counts.restarts,
	           UNIT_COUNT);
	add_number(phrases, "stopped for %s", status->counts.stopped_ns, UNIT_TIME);
	if (status->stops_late || status->counts.overshoot)
		add_number(phrases, "overshoot %s", status->counts.overshoot, UNIT_COUNT);
}

const char *profile_summary_lack(const struct profile_module *module, bool has_name)
{
	if (*module->remark || !*module->name || *module->name == '[')
		return module->remark;
	return has_name ? "some of its code has no lines, such as stubs, code that the compiler has added, or files "
	                  "built "
	                  "without -g; build all of it with -g"
	                : "some of its functions have no symbols; link it without -x, and do not strip it";
}

static void advise_on_modules(const struct profile *profile, enum profile_grouping by, struct vector *advice)
{
	struct {
		double unnamed, lacking; /* Samples without a function, and without all that the rows are to show. */
	} *samples = alloc_zeroed(profile->modules.count, sizeof *samples);
	double least = noteworthy_share * (double)profile->samples;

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
	bool has_missed = count_is_known(status->missed) && status->missed.number > 2 * noteworthy_share;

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
	if (profile->samples >= FEW_SAMPLES && profile->unwound_stacks && !profile_has_whole_stacks(profile))
		vector_push(advice, alloc_format("totals are lower bounds, as some stacks %s",
		                                 lacks_mostly_python_callers(profile) ? PROFILE_SUMMARY_UNREAD_CALLERS
		                                                                      : PROFILE_SUMMARY_CUT_STACKS));
}

/* Kish's effective sample size, for samples of unequal weight. Those of one stack are taken to weigh the same. */
static double effective_samples(const struct profile *profile)
{
	double sum = 0;
	double squares = 0;

	PROFILE_QUERY_EACH_STACK (stack, &(struct profile_query){ 0 }, profile) {
		sum += stack->weights.total;
		squares += stack->weights.total * stack->weights.total / stack->weights.samples;
	}
	return squares > 0 ? sum * sum / squares : 0;
}

bool profile_summary_has_too_few(const struct profile *profile)
{
	const struct sampling *sampling = &profile->sampling;
	bool is_scaled = sampling_is_scaled(sampling, &profile->status);
	double events = total_weight(profile);

	/* A thread that stays in one wait needs no readings. */
	if (sampling->polls_waits)
		return profile->samples < FEW_SAMPLES && profile->estimated_ns > 2 * noteworthy_share * events;
	/* Where every event is a sample, even a few samples are exact. */
	bool has_all = sampling->off_cpu || sampling->period == 1 ||
	               (sampling_has_varying_period(sampling) && events == (double)profile->samples);

	return profile->samples && (is_scaled || !has_all) &&
	       (sampling->off_cpu ? (double)profile->samples : effective_samples(profile)) < FEW_SAMPLES - 0.5;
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

void profile_summary_advice(const struct profile *profile, enum profile_grouping by, struct vector *advice)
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
	    unsampled_share(profile) > noteworthy_share)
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
	if (profile->samples == 0 && total_weight(profile) == 0)
		vector_push(advice, alloc_format("no sample was taken, as %s", why_no_samples(profile)));
}

const char *profile_summary_explain_frame(const struct profile *profile, const struct symbol *symbol)
{
	const struct profile_module *module = &profile->modules.items[symbol->module];

	if (symbol->kind == SYMBOL_GAP && strcmp(symbol->name, LATE_CALLERS_NAME) == 0)
		return "the samples did not reach the callers beyond this; they were read from the thread afterwards";
	if (symbol->kind == SYMBOL_GAP && strcmp(symbol->name, UNREAD_CALLERS_NAME) == 0)
		return "these stacks " PROFILE_SUMMARY_UNREAD_CALLERS;
	if (strcmp(module->name, RUNNING_MODULE) == 0 && profile->sampling.has_no_event)
		return "time on a CPU, of which no samples were taken";
	if (strcmp(module->name, RUNNING_MODULE) == 0)
		return profile->sampling.event.scope == SCOPE_USER
		               ? "time on a CPU without samples: in the kernel, which needs root, or in brief runs"
		               : "time on a CPU without samples: in brief runs, or while sampling was off";
	if (strcmp(module->name, WAITING_MODULE) != 0)
		return NULL;
	if (strcmp(symbol->name, UNREAD_NAME) == 0)
		return "blocked time of which there is no reading, as the waits or the threads were brief";
	return *module->remark ? module->remark
	                       : "a wait, and no function; Enter shows where it is made, if that is known";
}

bool profile_summary_count_levels(const struct profile *profile, const struct profile_query *query,
                                  const struct hotspot *row, double samples[LEVEL_COUNT])
{
	bool has_any = false;

	memset(samples, 0, LEVEL_COUNT * sizeof *samples);
	if (!profile->has_levels)
		return false;
	PROFILE_QUERY_EACH_STACK (stack, query, profile) {
		if (stack->data_symbol == row->key) {
			samples[stack->level] += stack->weights.samples;
			has_any |= stack->level != LEVEL_UNKNOWN;
		}
	}
	return has_any;
}

void profile_summary_datum(const struct profile *profile, const struct profile_query *query, const struct hotspot *row,
                           char *text, size_t size)
{
	double samples[LEVEL_COUNT];
	bool has_levels = profile_summary_count_levels(profile, query, row, samples);

	*text = '\0';
	if (row->self.latency_samples > 0)
		text_append(text, size, "%.0f cycles%s", row->self.latency / row->self.latency_samples,
		            row->self.latency_samples < row->self.samples ? " a miss" : "");
	for (size_t i = 0; has_levels && i < LEVEL_COUNT; i++)
		if (samples[i] > 0)
			text_append(text, size, "%s%s %.0f%%", *text ? ", " : "", profile_level_names[i],
			            100 * samples[i] / row->self.samples);
}
