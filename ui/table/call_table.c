#include "ui/table/call_table.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "src/base/alloc.h"
#include "src/base/clock.h"
#include "src/base/function_name.h"
#include "src/base/text.h"
#include "src/base/u64.h"

enum {
	SYMBOL_WIDTH = 48
};

static const double slow_ratio = 1.5, noteworthy_share = 0.001;

void call_table_columns(const struct call_request *request, const struct vector *metrics, struct call_columns *columns)
{
	struct columns of_tasks;

	columns->count = 0;
	columns->items[columns->count++] = (struct call_column){ "WALL", UNIT_TIME, .amount = AMOUNT_WALL };
	columns->items[columns->count++] = (struct call_column){ "CPU", UNIT_TIME, .amount = AMOUNT_CPU };
	columns_make(&of_tasks, request->events, metrics, IN_TEXT);
	for (int of_metrics = 0; of_metrics < 2; of_metrics++) {
		for (const struct column *column = of_tasks.items; column < of_tasks.items + of_tasks.count; column++) {
			if (of_metrics ? !column->metric : !column->event)
				continue;
			struct call_column *added = &columns->items[columns->count++];

			*added = (struct call_column){
				.unit = column_unit(column, MODE_TOTAL),
				.metric = column->metric,
				.spare = column->spare,
				.amount = column->event ? AMOUNT_FIRST_EVENT +
				                                  (size_t)(column->event - request->events->events)
				                        : 0
			};
			column_title(column, MODE_TOTAL, added->title);
		}
	}
}

struct count call_table_metric(const struct call_request *request, const struct metric *metric, const struct call *call)
{
	struct count counts[EVENT_LIMIT];

	for (size_t i = 0; i < request->events->count; i++)
		counts[i] = calls_amount(request, call, AMOUNT_FIRST_EVENT + i);
	return metric_of_counts(metric, request->events, counts,
	                        count_scale(calls_amount(request, call, AMOUNT_WALL), 1.0 / NS_PER_SECOND));
}

void call_table_cell(const struct call_request *request, const struct call_column *column, const struct call *call,
                     char cell[NUMBER_SIZE])
{
	number_format_count(cell,
	                    column->metric ? call_table_metric(request, column->metric, call)
	                                   : calls_amount(request, call, column->amount),
	                    column->unit);
}

void call_table_spread(const struct call_request *request, const struct call_column *column,
                       const struct function_calls *function, char cells[4][NUMBER_SIZE])
{
	const struct percentiles *spread = &function->percentiles[column->amount];
	const uint64_t values[] = { spread->min, spread->p50, spread->p99, spread->max };
	struct call call = calls_sum(&function->all);

	call.is_partial = function->all.counts.partial;
	for (size_t i = 0; i < COUNT_OF(values); i++) {
		call.amounts[column->amount] = values[i];
		call_table_cell(request, column, &call, cells[i]);
		if (function->all.counts.measured == 0)
			strcpy(cells[i], "-");
	}
}

static void add_events(const struct call_request *request, const struct function_calls *function,
                       const struct call *call, char *text, size_t size)
{
	struct call_columns columns;
	char more[NUMBER_SIZE];

	call_table_columns(request, &(struct vector){ 0 }, &columns);
	for (struct call_column *column = columns.items + AMOUNT_FIRST_EVENT; column < columns.items + columns.count;
	     column++) {
		uint64_t median = function->percentiles[column->amount].p50;
		struct call excess = { 0 };

		excess.amounts[column->amount] = delta_u64(median, call->amounts[column->amount]);
		if (column->unit == UNIT_TIME || (double)call->amounts[column->amount] <= slow_ratio * (double)median ||
		    !count_is_known(calls_amount(request, &excess, column->amount)))
			continue;
		call_table_cell(request, column, &excess, more);
		for (char *letter = column->title; *letter; letter++)
			*letter = (char)tolower((unsigned char)*letter);
		text_append(text, size, ", +%s %s", more, column->title);
	}
}

void call_table_verdict(const struct call_stats *stats, const struct call *call, char *text, size_t size)
{
	const struct function_calls *function = &stats->functions[call->function];
	uint64_t median_ns = max_u64(function->percentiles[AMOUNT_WALL].p50, 1);
	uint64_t excess_ns = delta_u64(median_ns, call->amounts[AMOUNT_WALL]);
	uint64_t on_cpu_ns =
		min_u64(excess_ns, delta_u64(function->percentiles[AMOUNT_CPU].p50, call->amounts[AMOUNT_CPU]));
	double ratio = (double)call->amounts[AMOUNT_WALL] / (double)median_ns;
	char off_cpu[NUMBER_SIZE];

	*text = '\0';
	if (ratio < slow_ratio)
		return;
	text_append(text, size, ratio < 10 ? "%.1fx: " : "%.0fx: ", ratio);
	if (call->changed_thread) {
		text_append(text, size, "it changed threads");
		return;
	}
	number_format(off_cpu, (double)delta_u64(call->amounts[AMOUNT_CPU], call->amounts[AMOUNT_WALL]), UNIT_TIME);
	if (on_cpu_ns > excess_ns / 2)
		text_append(text, size, on_cpu_ns <= excess_ns / 4 * 3 ? "on CPU, and off CPU for %s" : "on CPU",
		            off_cpu);
	else
		text_append(text, size, "off CPU for %s%s", off_cpu, on_cpu_ns >= excess_ns / 4 ? ", and on CPU" : "");
	add_events(&stats->request, function, call, text, size);
}

struct count call_table_hits(const struct call_stats *stats, const struct call_counts *counts, uint64_t hits)
{
	return (struct count){ (double)hits,
		               .state = calls_are_incomplete(stats, counts) ? VALUE_ESTIMATED : VALUE_EXACT };
}

struct count call_table_over_gaps(const struct call_stats *stats, struct count sum)
{
	/* With a limit, the sums are meant to be of some calls only. */
	if (stats->coverage == 1 || stats->request.limit || !count_is_known(sum))
		return sum;
	double scale = calls_extrapolation_factor(stats);

	return (struct count){ sum.number * (scale > 0 ? scale : 1), .state = VALUE_ESTIMATED,
		               .may_be_high = scale > 0 };
}

static void describe_gaps(const struct call_stats *stats, const struct function_calls *calls, struct vector *phrases)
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

void call_table_describe(const struct call_stats *stats, size_t function, struct vector *phrases)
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
		describe_gaps(stats, calls, phrases);
	if (calls->all.counts.measured && calls->all.wall.p50 < 2 * stats->floors[calls->method].amounts[AMOUNT_WALL])
		vector_push(phrases, alloc_string("the median is mostly floor"));
}

void call_table_account(const struct call_stats *stats, const struct call_counts *counts, struct vector *phrases)
{
	const struct call_request *request = &stats->request;
	const char *at_least = calls_are_incomplete(stats, counts) ? ">" : "";
	bool of_calls = !request->slice_period;
	char age[NUMBER_SIZE];
	const struct {
		const char *name;
		uint64_t count;
		bool is_shown, is_of_all;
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
			                                  parts[i].is_of_all ? at_least : "", parts[i].count));
	number_format(age, (double)counts->open_ns, UNIT_TIME);
	if (of_calls && counts->open && counts->open_ns >= NS_PER_SECOND)
		vector_push(phrases, alloc_format("one has been open for %s", age));
}
