#include "ui/table/profile/profile_summary.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "src/base/alloc.h"
#include "src/base/function_name.h"
#include "src/base/text.h"

enum {
	FUNCTION_WIDTH = 32,
};

static const struct profile_query whole_profile = { 0 };

static void add_number(struct vector *phrases, const char *format, uint64_t number, enum unit unit)
{
	char text[NUMBER_SIZE];

	number_format(text, (double)number, unit);
	vector_push(phrases, alloc_format(format, text));
}

/* A share that is not known is left out of its phrase. */
static void add_share(struct vector *phrases, const char *format, const char *without_share, struct count share)
{
	char text[NUMBER_SIZE];

	number_format_count(text, count_scale(share, 100), UNIT_PERCENT);
	vector_push(phrases, count_is_known(share) ? alloc_format(format, text) : alloc_string(without_share));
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

static struct weights add_up(const struct profile *profile, const struct profile_query *query)
{
	struct weights sum = { 0 };

	PROFILE_QUERY_EACH_STACK (stack, query, profile)
		profile_add_weights(&sum, &stack->weights);
	return sum;
}

double profile_summary_weight(const struct profile *profile)
{
	return add_up(profile, &whole_profile).total;
}

/* Kish's effective sample size, for samples of unequal weight. Those of one stack are taken to weigh the same. */
static double effective_samples(const struct profile *profile, const struct profile_query *query)
{
	double sum = 0;
	double squares = 0;

	PROFILE_QUERY_EACH_STACK (stack, query, profile) {
		sum += stack->weights.total;
		squares += stack->weights.total * stack->weights.total / stack->weights.samples;
	}
	return squares > 0 ? sum * sum / squares : 0;
}

struct count profile_summary_recent_samples(const struct weights *weights)
{
	return (struct count){ weights->total > 0 ? round(weights->samples * weights->recent / weights->total) : 0,
		               .state = VALUE_ESTIMATED, .may_be_high = true };
}

static bool has_too_few(const struct profile *profile, const struct profile_query *query)
{
	const struct sampling *sampling = &profile->sampling;
	bool is_scaled = sampling_is_scaled(sampling, &profile->status);
	double events = profile_summary_weight(profile);

	/* A thread that stays in one wait needs no readings. */
	if (sampling->polls_waits)
		return profile->samples < PROFILE_FEW_SAMPLES &&
		       profile->estimated_ns > 2 * PROFILE_NOTEWORTHY_SHARE * events;
	/* Where every event is a sample, even a few samples are exact. */
	bool has_all = sampling->off_cpu || sampling->period == 1 ||
	               (sampling_has_varying_period(sampling) && events == (double)profile->samples);
	struct weights sum = add_up(profile, query);
	double samples = sampling->off_cpu ? sum.samples : effective_samples(profile, query);

	/* Samples that fade at a steady rate tell as much as twice their weight in equal ones. */
	if (query->recent)
		samples = fmin(samples, 2 * profile_summary_recent_samples(&sum).number);
	return sum.samples > 0 && (is_scaled || !has_all) && samples < PROFILE_FEW_SAMPLES - 0.5;
}

bool profile_summary_has_too_few(const struct profile *profile)
{
	return has_too_few(profile, &whole_profile);
}

static void describe_amount(const struct profile *profile, const struct profile_query *query, bool is_part,
                            struct vector *phrases)
{
	const struct sampling *sampling = &profile->sampling;
	struct weights sum = add_up(profile, query);
	bool is_recent = query->recent && !sampling_has_waits(sampling);
	bool are_few = has_too_few(profile, query);
	/* The readings of polled waits are counted only for the whole profile. */
	bool is_overall = !is_part || sampling->polls_waits;
	struct count amount = is_recent ? profile_summary_recent_samples(&sum)
	                                : count_exact(is_overall ? (double)profile->samples : round(sum.samples), 0);
	char text[NUMBER_SIZE];

	if (sampling->polls_waits)
		add_number(phrases, is_part ? "%s in these threads" : "%s in all threads", (uint64_t)sum.total,
		           UNIT_TIME);
	number_format_count(text, amount, UNIT_COUNT);
	if (!sampling->polls_waits || profile->samples || are_few)
		vector_push(phrases,
		            alloc_format("%s %s%s%s%s", text,
		                         sampling->polls_waits ? "reading"
		                         : sampling->off_cpu   ? "wait"
		                                               : "sample",
		                         amount.number == 1 ? "" : "s", is_part && is_overall ? " overall" : "",
		                         are_few ? " (too few)" : ""));
}

/* What the samples lack. It is known only of the whole profile. */
static void describe_gaps(const struct profile *profile, struct vector *phrases)
{
	const struct sampling_status *status = &profile->status;
	enum event_scope scope = profile->sampling.event.scope;

	if (profile_lost(profile))
		add_number(phrases, "%s lost", profile_lost(profile), UNIT_COUNT);
	if (status->counts.throttled)
		add_number(phrases, "%s held back", status->counts.throttled, UNIT_COUNT);
	if (status->counts.skipped)
		add_number(phrases, "%s skipped by the kernel", status->counts.skipped, UNIT_COUNT);
	if (scope != SCOPE_BOTH && sampling_measures_time(&profile->sampling) && !profile->sampling.polls_waits)
		add_share(phrases,
		          scope == SCOPE_USER ? "%s%% in kernel, not sampled" : "%s%% in user mode, not sampled",
		          scope == SCOPE_USER ? "kernel not sampled" : "user mode not sampled", status->unsampleable);
	if (sampling_is_scaled(&profile->sampling, status))
		add_share(phrases, "scaled from windows that cover %s%%", "scaled from windows",
		          profile_summary_coverage(profile));
	else if (count_is_known(status->missed) && status->missed.number >= 0.01)
		add_share(phrases, "CPU time with sampling off: %s%%", NULL, status->missed);
	if (status->places_sampled < status->places && !profile->sampling.has_no_event)
		vector_push(phrases, alloc_format("%u of %u %s", status->places_sampled, status->places,
		                                  status->per_cpu ? "CPUs" : "threads"));
}

/* Without a query, the amount is left out. */
static void describe_samples(const struct profile *profile, const struct profile_query *query, bool is_part,
                             struct vector *phrases)
{
	struct vector gaps = { 0 };

	vector_push(phrases, describe_event(profile));
	if (*profile->sampling.during)
		vector_push(phrases, describe_calls(profile));
	if (query)
		describe_amount(profile, query, is_part, phrases);
	if (!profile->sampling.polls_waits && !profile_lost(profile))
		vector_push(phrases, alloc_string("0 lost"));
	describe_gaps(profile, &gaps);
	if (query && profile->unwound_stacks && !profile_has_whole_stacks(profile))
		add_share(&gaps, "%s%% whole stacks", NULL,
		          count_exact((double)profile->whole_stacks / (double)profile->unwound_stacks, 0));
	VECTOR_EACH (const char, gap, &gaps)
		vector_push(phrases, alloc_format("%s%s", is_part && !gap_index ? "overall: " : "", gap));
	vector_free_items(&gaps);
	if (sampling_has_varying_period(&profile->sampling))
		vector_push(phrases, alloc_string("weighted by period"));
}

void profile_summary_samples(const struct profile *profile, bool with_totals, struct vector *phrases)
{
	describe_samples(profile, with_totals ? &whole_profile : NULL, false, phrases);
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
	bool is_chosen = profile->sampling.buffer_bytes || profile->sampling.entries || on_full != ON_FULL_DRAIN;

	if (profile->sampling.has_no_event || !(is_chosen || status->counts.lost))
		return;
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

void profile_summary_header(const struct profile *profile, const struct profile_query *query, struct vector *phrases)
{
	describe_samples(profile, query, add_up(profile, query).total < profile_summary_weight(profile), phrases);
	profile_summary_buffers(profile, phrases);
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
