#include "ui/table/call_summary.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "src/base/alloc.h"
#include "src/base/clock.h"
#include "src/base/function_name.h"
#include "src/base/text.h"
#include "src/base/u64.h"
#include "ui/table/table.h"

enum {
	SYMBOL_WIDTH = 48
};

static const double slow_ratio = 1.5, noteworthy_share = 0.001;

/* Says how a call's time off the CPU divides, the larger part first. A part below a quarter of it is left out. */
static char *describe_off_cpu(const struct call *call)
{
	uint64_t off_ns = call->wait_ns + call->blocked_ns;
	char blocked[NUMBER_SIZE];
	char waited[NUMBER_SIZE];

	number_format_count(blocked, calls_off_cpu(call, true), UNIT_TIME);
	number_format_count(waited, calls_off_cpu(call, false), UNIT_TIME);
	if (!call->has_off_cpu || off_ns == 0) {
		number_format(waited, (double)delta_u64(call->amounts[AMOUNT_CPU], call->amounts[AMOUNT_WALL]),
		              UNIT_TIME);
		return alloc_format("off CPU for %s", waited);
	}
	if (call->blocked_ns >= call->wait_ns)
		return alloc_format(call->wait_ns < off_ns / 4 ? "blocked for %s"
		                                               : "blocked for %s, waited %s for a CPU",
		                    blocked, waited);
	return alloc_format(call->blocked_ns < off_ns / 4 ? "waited %s for a CPU"
	                                                  : "waited %s for a CPU, blocked for %s",
	                    waited, blocked);
}

/* Says whether the time beyond the median was spent on or off the CPU. */
static void compare_times(const struct function_calls *function, const struct call *call, struct vector *clauses)
{
	uint64_t excess_ns = delta_u64(max_u64(function->percentiles[AMOUNT_WALL].p50, 1), call->amounts[AMOUNT_WALL]);
	uint64_t on_cpu_ns =
		min_u64(excess_ns, delta_u64(function->percentiles[AMOUNT_CPU].p50, call->amounts[AMOUNT_CPU]));
	bool is_mostly_on_cpu = on_cpu_ns > excess_ns / 2;
	char *off_cpu = describe_off_cpu(call);

	vector_push(clauses, alloc_string(is_mostly_on_cpu ? "on CPU" : off_cpu));
	if (is_mostly_on_cpu ? on_cpu_ns <= excess_ns / 4 * 3 : on_cpu_ns >= excess_ns / 4)
		vector_push(clauses, alloc_format(is_mostly_on_cpu ? "and %s" : "and on CPU", off_cpu));
	free(off_cpu);
}

/* Names the events of which the call had many more than the median, by the titles of their columns. */
static void compare_events(const struct call_stats *stats, const struct call *call, struct vector *clauses)
{
	static const struct column_spec per_event = { NULL, "", .unit = UNIT_COUNT, .repeat = REPEAT_PER_EVENT };
	const struct event_list *events = stats->request.events;
	struct table_columns columns;
	char more[NUMBER_SIZE];

	table_columns_make(
		&columns, &(struct table){ &per_event, .count = 1 },
		(struct table_options){ AUDIENCE_TEXT, 0, MODE_TOTAL, events, .metrics = &(struct vector){ 0 } });
	for (struct table_column *column = columns.items; column < columns.items + columns.count; column++) {
		size_t amount = AMOUNT_FIRST_EVENT + (size_t)(column->event - events->events);
		uint64_t median = stats->functions[call->function].percentiles[amount].p50;
		struct call excess = { 0 };

		excess.amounts[amount] = delta_u64(median, call->amounts[amount]);
		struct count count = calls_amount(&stats->request, &excess, amount);

		if (column->unit == UNIT_TIME || (double)call->amounts[amount] <= slow_ratio * (double)median ||
		    !count_is_known(count))
			continue;
		number_format_count(more, count, column->unit);
		for (char *letter = column->title; *letter; letter++)
			*letter = (char)tolower((unsigned char)*letter);
		vector_push(clauses, alloc_format("+%s %s", more, column->title));
	}
}

void call_summary_compare(const struct call_stats *stats, const struct call *call, int width,
                          char text[CALL_COMPARISON_SIZE])
{
	const struct function_calls *function = &stats->functions[call->function];
	double ratio = (double)call->amounts[AMOUNT_WALL] / (double)max_u64(function->percentiles[AMOUNT_WALL].p50, 1);
	struct vector clauses = { 0 };

	*text = '\0';
	if (ratio < slow_ratio || !calls_have_spreads(function))
		return;
	if (call->changed_thread) {
		vector_push(&clauses, alloc_string("it changed threads"));
	} else {
		compare_times(function, call, &clauses);
		compare_events(stats, call, &clauses);
	}
	snprintf(text, CALL_COMPARISON_SIZE, ratio < 10 ? "%.1fx: %s" : "%.0fx: %s", ratio, (char *)clauses.items[0]);
	for (size_t i = 1; i < clauses.count && text_width(text) + 2 + text_width(clauses.items[i]) <= width; i++)
		text_append(text, CALL_COMPARISON_SIZE, ", %s", (char *)clauses.items[i]);
	vector_free_items(&clauses);
}

/* How much of the run the probing windows cover, where the budget has kept the probes from being on all the time. */
static void describe_windows(const struct call_stats *stats, const struct function_calls *calls, struct vector *phrases)
{
	const struct call_counts *counts = &calls->all.counts;
	char text[NUMBER_SIZE];

	if (calls_extrapolation_factor(stats) == 0 && stats->coverage < 0.01) {
		vector_push(phrases, alloc_string("windows cover under 1%"));
		return;
	}
	number_format(text, 100 * stats->coverage, UNIT_PERCENT);
	vector_push(phrases, alloc_format("windows cover ~%s%%", text));
	number_format(text, (double)counts->entries * calls_extrapolation_factor(stats), UNIT_COUNT);
	if (calls_extrapolation_factor(stats) > 0 && !stats->request.slice_period)
		vector_push(phrases, alloc_format("~%s calls in all", text));
}

void call_summary_probes(const struct call_stats *stats, size_t function, struct vector *phrases)
{
	const struct function_calls *calls = &stats->functions[function];
	const struct call_request *request = &stats->request;
	char text[NAME_SIZE];

	function_name_shorten(*calls->symbol ? calls->symbol : request->functions[function], SYMBOL_WIDTH, text,
	                      sizeof text);
	vector_push(phrases, alloc_format("%s%s%s%s", request->slice_period ? "every " : "", text,
	                                  *calls->module ? " in " : "", calls->module));
	if (*request->until)
		vector_push(phrases, alloc_format("until %s", request->until));
	if (calls->pid && !request->slice_period) {
		number_format(text, (double)stats->floors[calls->method].amounts[AMOUNT_WALL], UNIT_TIME);
		vector_push(phrases, alloc_format("%ss", probe_method_names[calls->method]));
		vector_push(phrases, alloc_format("probe floor %s", text));
	}
	vector_push(phrases, alloc_format("%u of %u threads", stats->threads_probed, stats->threads));
	number_format_count(text, count_scale(stats->probe_share, 100), UNIT_PERCENT);
	if (count_is_known(stats->probe_share) && stats->probe_share.number >= noteworthy_share)
		vector_push(phrases, alloc_format("probes take up to %s%%", text));
	if (stats->coverage < 1)
		describe_windows(stats, calls, phrases);
	if (!calls_have_spreads(calls))
		vector_push(phrases, alloc_string("percentiles need all single calls"));
	else if (calls->all.counts.measured &&
	         calls->all.wall.p50 < 2 * stats->floors[calls->method].amounts[AMOUNT_WALL])
		vector_push(phrases, alloc_string("the median is mostly floor"));
}

void call_summary_counts(const struct call_stats *stats, const struct call_counts *counts, struct vector *phrases)
{
	const struct call_request *request = &stats->request;
	const char *at_least = calls_are_incomplete(stats, counts) ? ">" : "";
	bool of_calls = !request->slice_period;
	char age[NUMBER_SIZE];
	const struct {
		const char *name;
		uint64_t count;
		bool is_shown, may_lack_calls;
	} parts[] = {
		{ "entries", counts->entries, of_calls, true },
		{ "exits", counts->exits, of_calls, true },
		{ "measured", counts->measured, true, false },
		{ "skipped", counts->skipped, request->skip, false },
		{ "past limit", counts->past_limit, request->limit, true },
		{ "open", counts->open, of_calls, false },
		{ "abandoned", counts->abandoned, true, false },
		{ "lost", counts->lost, true, false },
		{ "tail calls", counts->partial, counts->partial, false },
		{ "changed threads", counts->changed_thread, counts->changed_thread, false },
	};

	for (size_t i = 0; i < COUNT_OF(parts); i++)
		if (parts[i].is_shown)
			vector_push(phrases, alloc_format("%s %s%" PRIu64, parts[i].name,
			                                  parts[i].may_lack_calls ? at_least : "", parts[i].count));
	number_format(age, (double)counts->open_ns, UNIT_TIME);
	if (of_calls && counts->open && counts->open_ns >= NS_PER_SECOND)
		vector_push(phrases, alloc_format("one has been open for %s", age));
}

void call_summary_refusal(const struct call_stats *stats, size_t function, struct error *why)
{
	const struct function_calls *calls = &stats->functions[function];

	*why = (struct error){ 0 };
	if (!calls->pid)
		error_set(why, "cannot measure %s: %s", stats->request.functions[function],
		          *calls->refusal.message
		                  ? calls->refusal.message
		                  : "no process was there for long enough; start it under pfmtop, with --follow exact");
}
