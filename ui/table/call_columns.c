#include "ui/table/call_columns.h"

#include <limits.h>
#include <math.h>
#include <string.h>

#include "src/base/alloc.h"
#include "src/base/clock.h"
#include "src/base/text.h"
#include "ui/table/call_arguments.h"
#include "ui/table/call_story.h"
#include "ui/table/call_summary.h"

/* The variants: a bit for each `enum call_table`, and bits for the request. */
enum {
	LISTED = 1 << CALLS_LISTED,
	SLOWEST = 1 << CALLS_SLOWEST,
	LATEST = 1 << CALLS_LATEST,
	FIGURES = 1 << CALLS_FIGURES,
	ALL_THREADS = 1 << CALLS_FUNCTION_TOTAL,
	FLOOR = 1 << CALL_TABLE_COUNT, /* The quickest call of an empty function, within the probe's record. */
	SLICES = FLOOR << 1,
	ONE_FUNCTION = SLICES << 1,
	ARGUMENTS = ONE_FUNCTION << 1,
	ONLY_FIGURES = FIGURES | FLOOR,
};

static const struct table call_table;

static const struct call_context *context_of(const struct table_column *column)
{
	return column->options.context;
}

static const struct call_stats *stats_of(const struct table_column *column)
{
	return context_of(column)->stats;
}

static const struct function_calls *function_of(const struct table_column *column)
{
	return &stats_of(column)->functions[context_of(column)->function];
}

/* The place of a column's figure in a call's amounts, or AMOUNT_LIMIT if the request lacks its event. */
static size_t amount_of(const struct table_column *column)
{
	const struct event_list *events = context_of(column)->request->events;

	for (size_t i = 0; column->event && i < events->count; i++)
		if (strcmp(events->events[i].name, column->event->name) == 0)
			return AMOUNT_FIRST_EVENT + i;
	return column->event ? AMOUNT_LIMIT : column->spec->offset;
}

static struct cell read_figure(const struct table_column *column, const void *row)
{
	const struct call_request *request = context_of(column)->request;
	struct count counts[EVENT_LIMIT];

	if (!column->metric)
		return amount_of(column) < AMOUNT_LIMIT ? cell_count(calls_amount(request, row, amount_of(column)))
		                                        : cell_text(NULL);
	for (size_t i = 0; i < request->events->count; i++)
		counts[i] = calls_amount(request, row, AMOUNT_FIRST_EVENT + i);
	return cell_count(metric_of_counts(column->metric, request->events, counts,
	                                   count_scale(calls_amount(request, row, AMOUNT_WALL), 1.0 / NS_PER_SECOND)));
}

/* A text report has its counts to the last digit, so that they can be compared with other tools'. */
static bool print_counts_in_full(struct table_column *column)
{
	if (column->options.audience == AUDIENCE_TEXT && column->unit != UNIT_TIME && column->unit != UNIT_RATIO)
		column->unit = UNIT_INTEGER;
	return true;
}

static struct cell read_clock(const struct table_column *column, const void *row)
{
	double time = ((const struct call *)row)->time;
	char clock[NUMBER_SIZE];

	number_format_clock(clock, time);
	return cell_format(column->options.audience == AUDIENCE_TEXT ? "%s.%06d" : "%s", clock,
	                   (int)(fmod(time, 1) * 1e6));
}

COLUMN_READER(read_called_function,
              cell_text(context_of(column)->request->functions[((const struct call *)row)->function]));

static struct cell read_comparison(const struct table_column *column, const void *row)
{
	char text[CALL_COMPARISON_SIZE];

	call_summary_compare(stats_of(column), row,
	                     column->options.audience == AUDIENCE_SCREEN ? column->width : INT_MAX, text);
	return cell_format("%s", text);
}

static const struct call *call_of(const void *row)
{
	return row;
}

COLUMN_READER(read_wait, cell_count(calls_off_cpu(row, false)));
COLUMN_READER(read_blocked, cell_count(calls_off_cpu(row, true)));

static struct cell read_doubts(const struct table_column *column, const void *row)
{
	struct cell names = { .kind = CELL_LIST };

	if (call_of(row)->is_split_in_doubt) {
		cell_add(&names, NULL, cell_text("wait_ns"));
		cell_add(&names, NULL, cell_text("blocked_ns"));
	}
	return names;
}

static struct cell read_stack(const struct table_column *column, const void *row)
{
	const struct call_detail *detail = call_of(row)->detail;

	return detail && detail->stack ? call_story_read_stack(detail->stack, column->options.audience == AUDIENCE_JSON)
	                               : (struct cell){ 0 };
}

static struct cell read_places(const struct table_column *column, const void *row)
{
	const struct call_detail *detail = call_of(row)->detail;

	return detail && (detail->stack || detail->places.count) ? call_story_read_places(detail) : (struct cell){ 0 };
}

/* CSV has no objects, so it gets the arguments as people do. They also get the result there. */
static struct cell read_arguments(const struct table_column *column, const void *row)
{
	const struct call_detail *detail = call_of(row)->detail;
	char arguments[CELL_TEXT_SIZE] = "";
	char result[CELL_TEXT_SIZE] = "";

	if (!detail)
		return cell_text(NULL);
	if (column->options.audience == AUDIENCE_JSON)
		return call_arguments_read_all(detail);
	call_arguments_append_all(detail, false, arguments, sizeof arguments);
	if (column->options.audience == AUDIENCE_CSV)
		return cell_format("%s", arguments);
	call_arguments_append_all(detail, true, result, sizeof result);
	return cell_format("(%s)%s%s", arguments, *result ? " = " : "", result);
}

static struct cell read_result(const struct table_column *column, const void *row)
{
	const struct call_detail *detail = call_of(row)->detail;
	struct cell cell = detail ? call_arguments_read_result(detail) : cell_text(NULL);
	char text[CELL_TEXT_SIZE] = "";

	if (column->options.audience == AUDIENCE_JSON || cell.kind != CELL_OBJECT)
		return cell;
	cell_free(&cell);
	call_arguments_append_all(detail, true, text, sizeof text);
	return cell_format("%s", text);
}

#define OF_SINGLE_CALLS .unless = (SLICES | ONLY_FIGURES)
/* In CSV these come last, so that the other fields keep their places. */
#define LAST_IN_CSV .is_qualifier = true
#define FIGURE_WIDTHS .width = 7, .text_width = 8

static const struct column_spec wall_spec = { .read = read_figure, .offset = AMOUNT_WALL, .unit = UNIT_TIME };

static const struct column_spec call_specs[] = {
	{ "type", .constant = "call", .unless = SLICES | ONLY_FIGURES },
	{ "type", .constant = "slice", .variants = SLICES, .unless = ONLY_FIGURES },
	{ "time", COLUMN_MEMBER(struct call, time), .decimals = 5, .unless = ONLY_FIGURES },
	{ NULL, "TIME", read_clock, .unit = UNIT_TEXT, .unless = ONLY_FIGURES, .width = 8, .text_width = 15,
	  .drop_order = 8 },
	{ "function", .read = read_called_function, .unless = SLICES | ONLY_FIGURES },
	{ "pid", COLUMN_MEMBER(struct call, pid), .unless = ONLY_FIGURES },
	{ NULL, "N", COLUMN_MEMBER(struct call, ordinal), .audiences = AUDIENCE_SCREEN, .unless = ONLY_FIGURES,
	  .width = 7 },
	{ "tid", "TID", COLUMN_MEMBER(struct call, tid), .unless = ONLY_FIGURES, .width = 7 },
	{ "n", "N", COLUMN_MEMBER(struct call, ordinal), .audiences = AUDIENCE_PROGRAMS | AUDIENCE_TEXT,
	  .unless = ONLY_FIGURES, .width = 8 },
	{ "depth", COLUMN_MEMBER(struct call, depth), .unless = SLICES | ONLY_FIGURES },
	{ "tail_call", COLUMN_MEMBER(struct call, is_partial), .unless = SLICES | ONLY_FIGURES },
	{ "wall_ns", "WALL", read_figure, .offset = AMOUNT_WALL, .unit = UNIT_TIME, FIGURE_WIDTHS },
	{ "cpu_ns", "CPU", read_figure, .offset = AMOUNT_CPU, .unit = UNIT_TIME, FIGURE_WIDTHS, .drop_order = 1 },
	{ NULL, "WAIT", read_wait, .unit = UNIT_TIME, OF_SINGLE_CALLS, FIGURE_WIDTHS, .drop_order = 3 },
	{ NULL, "BLOCKED", read_blocked, .unit = UNIT_TIME, OF_SINGLE_CALLS, FIGURE_WIDTHS, .drop_order = 3 },
	{ "counts", "", read_figure, .unit = UNIT_COUNT, .repeat = REPEAT_PER_EVENT, .adapt = print_counts_in_full,
	  FIGURE_WIDTHS, .drop_order = 1 },
	{ "metrics", "", read_figure, .unit = UNIT_RATIO, .decimals = DECIMALS_ALL, .repeat = REPEAT_PER_METRIC,
	  .unless = FLOOR, FIGURE_WIDTHS, .drop_order = 1 },
	{ "scope", .read = table_read_scope, .repeat = REPEAT_PER_EVENT, .audiences = AUDIENCE_CSV,
	  .is_qualifier = true },
	{ "wait_ns", .read = read_wait, OF_SINGLE_CALLS, LAST_IN_CSV },
	{ "blocked_ns", .read = read_blocked, OF_SINGLE_CALLS, LAST_IN_CSV },
	{ "estimated", .read = read_doubts, .csv_before = "scope", OF_SINGLE_CALLS, .is_qualifier = true },
	{ "stack", .read = read_stack, OF_SINGLE_CALLS, LAST_IN_CSV },
	{ "places", .read = read_places, .audiences = AUDIENCE_JSON, OF_SINGLE_CALLS },
	{ "args", .read = read_arguments, .has_arguments = true, .variants = ARGUMENTS, OF_SINGLE_CALLS, LAST_IN_CSV },
	{ "result", .read = read_result, .has_arguments = true, .variants = ARGUMENTS, OF_SINGLE_CALLS, LAST_IN_CSV },
	{ NULL, "FUNCTION", read_called_function, .unit = UNIT_TEXT, .variants = LISTED, .unless = ONE_FUNCTION,
	  .indent = 1 },
	{ NULL, "THE SLOWEST, AGAINST THE MEDIAN", read_comparison, .unit = UNIT_TEXT, .audiences = AUDIENCE_TEXT,
	  .variants = SLOWEST, .indent = 1 },
	{ NULL, "SLOWEST, AGAINST THE MEDIAN", read_comparison, .unit = UNIT_TEXT, .audiences = AUDIENCE_SCREEN,
	  .variants = SLOWEST, .unless = ARGUMENTS, .indent = 1, .stretch = 1 },
	{ NULL, "LATEST, AGAINST THE MEDIAN", read_comparison, .unit = UNIT_TEXT, .variants = LATEST,
	  .unless = ARGUMENTS, .indent = 1, .stretch = 1 },
	{ NULL, "ARGUMENTS", read_arguments, .has_arguments = true, .unit = UNIT_TEXT, .audiences = AUDIENCE_TEXT,
	  .variants = ARGUMENTS, .unless = ONLY_FIGURES | SLOWEST, .indent = 1 },
	{ NULL, "SLOWEST, WITH THEIR ARGUMENTS", read_arguments, .has_arguments = true, .unit = UNIT_TEXT,
	  .audiences = AUDIENCE_SCREEN, .variants = ARGUMENTS, .unless = ONLY_FIGURES | LATEST, .width = 40,
	  .indent = 1, .stretch = 1 },
	{ NULL, "LATEST, WITH THEIR ARGUMENTS", read_arguments, .has_arguments = true, .unit = UNIT_TEXT,
	  .audiences = AUDIENCE_SCREEN, .variants = ARGUMENTS, .unless = ONLY_FIGURES | SLOWEST, .width = 40,
	  .indent = 1, .stretch = 1 },
};

static const struct table call_table = { call_specs, .count = COUNT_OF(call_specs) };

/* One value from the distribution of a figure over a total's calls, in that figure's unit. */
static struct cell percentile_cell(const struct table_column *figure, const struct call_total *total, uint64_t value)
{
	struct call call = calls_sum(total);

	if (figure->metric || total->counts.measured == 0 || total->wall.max == 0)
		return cell_count((struct count){ 0 });
	call.is_partial = total->counts.partial;
	call.missed_ns = NULL; /* The value is that of one call that has the figure. */
	call.amounts[amount_of(figure)] = value;
	return table_read(figure, &call);
}

static uint64_t percentile_at(const struct table_column *column, const struct percentiles *percentiles)
{
	return *(const uint64_t *)((const char *)percentiles + column->spec->offset);
}

static struct cell read_percentile(const struct table_column *column, const void *figure)
{
	const struct function_calls *function = function_of(column);

	if (!calls_have_spreads(function) && amount_of(figure) != AMOUNT_WALL)
		return cell_count(count_unknown(VALUE_NOT_COUNTED, 0));
	return percentile_cell(figure, &function->all,
	                       percentile_at(column, &function->percentiles[amount_of(figure)]));
}

/* The sum over all measured calls. Calls between the probing windows are extrapolated, or make it a lower bound. */
static struct cell read_sum_in_all(const struct table_column *column, const void *row)
{
	const struct table_column *figure = row;
	const struct call_stats *stats = stats_of(column);
	const struct call_total *all = &function_of(column)->all;
	struct call sum = calls_sum(all);
	double factor = calls_extrapolation_factor(stats);

	/* The wall time of a call that changed threads is exact. */
	sum.is_partial = figure->metric || amount_of(figure) != AMOUNT_WALL ? sum.is_partial : all->counts.partial;
	struct cell cell = table_read(figure, &sum);

	/* With --limit, the sum is meant to be of some calls only. */
	if (!figure->metric && stats->coverage < 1 && !stats->request.limit && count_is_known(cell.count))
		cell.count = (struct count){ cell.count.number * (factor > 0 ? factor : 1), .state = VALUE_ESTIMATED,
			                     .may_be_high = factor > 0 };
	return cell;
}

#define PERCENTILE(member) .offset = offsetof(struct percentiles, member), .width = 7, .text_width = 10

static const struct column_spec percentile_specs[] = {
	{ COLUMN_MEMBER(struct table_column, title), .unit = UNIT_TEXT, .audiences = AUDIENCE_SCREEN, .width = 10 },
	{ "min", "MIN", read_percentile, PERCENTILE(min) },
	{ "p50", "P50", read_percentile, PERCENTILE(p50) },
	{ "p99", "P99", read_percentile, PERCENTILE(p99) },
	{ "max", "MAX", read_percentile, PERCENTILE(max) },
	{ NULL, "IN ALL", read_sum_in_all, .audiences = AUDIENCE_TEXT, .width = 12 },
	{ COLUMN_MEMBER(struct table_column, title), .unit = UNIT_TEXT, .audiences = AUDIENCE_TEXT, .indent = 1 },
};

static const struct table percentile_table = { percentile_specs, .count = COUNT_OF(percentile_specs) };

static const struct call_total *total_of(const void *row)
{
	return row;
}

COLUMN_READER(read_function, cell_text(context_of(column)->request->functions[context_of(column)->function]));
COLUMN_READER(read_thread_name, cell_text(total_of(row)->tid ? total_of(row)->name : NULL));

static struct cell read_wall_percentile(const struct table_column *column, const void *row)
{
	struct table_column wall = table_column_make(&wall_spec, column->options, NULL, NULL);

	return percentile_cell(&wall, row, percentile_at(column, &total_of(row)->wall));
}

static struct cell read_wall_percentiles(const struct table_column *column, const void *row)
{
	struct cell object = { .kind = CELL_OBJECT };

	for (const struct column_spec *spec = percentile_specs; spec < percentile_specs + COUNT_OF(percentile_specs);
	     spec++)
		if (spec->name)
			cell_add(&object, spec->name,
			         read_wall_percentile(&(struct table_column){ spec, .options = column->options }, row));
	return object;
}

/* A member of `struct call_counts`, which people get in short once it outgrows its column. */
static struct cell read_count(const struct table_column *column, const void *row)
{
	struct cell cell =
		cell_number((double)*(const uint64_t *)((const char *)&total_of(row)->counts + column->spec->offset));

	cell.unit = cell.count.number < 1e8 ? UNIT_INTEGER : UNIT_COUNT;
	return cell;
}

/* A count that lacks the calls that came while the probes were off. */
static struct cell read_hits(const struct table_column *column, const void *row)
{
	struct cell cell = read_count(column, row);

	cell.count.state =
		calls_are_incomplete(stats_of(column), &total_of(row)->counts) ? VALUE_ESTIMATED : VALUE_EXACT;
	return cell;
}

static struct cell read_counts_in_words(const struct table_column *column, const void *row)
{
	struct vector phrases = { 0 };
	char text[512] = "";

	call_summary_counts(stats_of(column), &total_of(row)->counts, &phrases);
	VECTOR_EACH (const char, phrase, &phrases)
		text_append(text, sizeof text, "%s%s", phrase_index ? "   " : "", phrase);
	vector_free_items(&phrases);
	return cell_format("%s", text);
}

static struct cell read_sum(const struct table_column *column, const void *row)
{
	struct call sum = calls_sum(row);

	return read_figure(column, &sum);
}

COLUMN_READER(read_probed_share, cell_number(stats_of(column)->coverage));

static bool sums_lack_calls(const struct call_stats *stats)
{
	return stats->coverage < 1 && !stats->request.limit;
}

/* A sum can lack the calls between the probing windows, and those for which its event is unknown. */
static struct cell read_coverage(const struct table_column *column, const void *row)
{
	if (amount_of(column) == AMOUNT_LIMIT)
		return (struct cell){ 0 };
	struct count sum = read_sum(column, row).count;
	double share = (sums_lack_calls(stats_of(column)) ? stats_of(column)->coverage : 1) *
	               (sum.missed_ns > 0 ? count_coverage(sum) : 1);

	return cell_if(share < 1, cell_number(share));
}

/* The fields that lack the calls between the probing windows, or those after --limit. */
static struct cell read_estimates(const struct table_column *column, const void *row)
{
	static const char *const hits[] = { "entries", "exits", "past_limit" };
	static const char *const sums[] = { "wall_sum_ns", "cpu_ns" };
	struct cell names = { .kind = CELL_LIST };

	for (size_t i = 0; i < COUNT_OF(hits) && calls_are_incomplete(stats_of(column), &total_of(row)->counts); i++)
		cell_add(&names, NULL, cell_text(hits[i]));
	for (size_t i = 0; i < COUNT_OF(sums) && sums_lack_calls(stats_of(column)); i++)
		cell_add(&names, NULL, cell_text(sums[i]));
	return names;
}

/* The percentiles of the CPU time and of each event. */
static struct cell read_spreads(const struct table_column *column, const void *row)
{
	static const struct column_spec spec = { "cpu_ns", .read = read_figure, .offset = AMOUNT_CPU,
		                                 .unit = UNIT_COUNT };
	const struct event_list *events = column->options.events;
	struct cell object = { .kind = CELL_OBJECT };

	for (size_t i = 0; i <= events->count; i++) {
		struct table_column figure =
			table_column_make(&spec, column->options, i ? &events->events[i - 1] : NULL, NULL);

		cell_add(&object, figure.name, table_read_nested(&percentile_table, column->options, &figure));
	}
	return object;
}

static struct cell extrapolate(const struct table_column *column, struct cell cell)
{
	double factor = calls_extrapolation_factor(stats_of(column));

	return cell_or_null(factor > 0, cell_count(count_scale(cell.count, factor)));
}

static struct cell read_scaled_entries(const struct table_column *column, const void *row)
{
	const struct call_counts *counts = &total_of(row)->counts;

	return cell_or_null(stats_of(column)->coverage < 1 || !calls_are_incomplete(stats_of(column), counts),
	                    extrapolate(column, cell_number((double)counts->entries)));
}

COLUMN_READER(read_scaled_sum, extrapolate(column, read_sum(column, row)));
COLUMN_READER(read_probe_overhead, cell_count(count_scale(stats_of(column)->probe_share, 100)));
COLUMN_READER(read_unlisted, cell_number((double)stats_of(column)->unlisted));
COLUMN_READER(read_thread_count,
              cell_number(*(const unsigned *)((const char *)stats_of(column) + column->spec->offset)));

#define COUNTED(member) .offset = offsetof(struct call_counts, member), .width = 9
#define WALL_PERCENTILE(member) PERCENTILE(member), .audiences = AUDIENCE_CSV | AUDIENCE_SCREEN
#define OF_ALL_THREADS .audiences = AUDIENCE_JSON, .variants = ALL_THREADS

static const struct column_spec total_specs[] = {
	{ "type", .constant = "call_total", .unless = SLICES },
	{ "type", .constant = "slice_total", .variants = SLICES },
	{ "function", .read = read_function, .unless = SLICES },
	{ "pid", COLUMN_MEMBER(struct call_total, pid), .zero_is_null = true },
	{ "tid", "TID", COLUMN_MEMBER(struct call_total, tid), .zero_is_null = true, .width = 7 },
	{ "name", "NAME", read_thread_name, .unit = UNIT_TEXT, .audiences = AUDIENCE_PROGRAMS | AUDIENCE_TEXT,
	  .width = 15, .csv_before = "n" },
	{ NULL, "THREAD", read_thread_name, .unit = UNIT_TEXT, .audiences = AUDIENCE_SCREEN, .width = 15 },
	{ .read = read_counts_in_words, .unit = UNIT_TEXT, .audiences = AUDIENCE_TEXT },
	{ "wall_ns", .read = read_wall_percentiles, .audiences = AUDIENCE_JSON },
	{ "entries", "ENTRIES", read_hits, COUNTED(entries), .audiences = AUDIENCE_PROGRAMS | AUDIENCE_SCREEN },
	{ "exits", "EXITS", read_hits, COUNTED(exits), .audiences = AUDIENCE_PROGRAMS | AUDIENCE_SCREEN },
	{ "skipped", COLUMN_MEMBER(struct call_total, counts.skipped) },
	{ "measured", "MEASURED", read_count, COUNTED(measured), .audiences = AUDIENCE_PROGRAMS | AUDIENCE_SCREEN },
	{ "abandoned", COLUMN_MEMBER(struct call_total, counts.abandoned) },
	{ "open", COLUMN_MEMBER(struct call_total, counts.open) },
	{ "past_limit", COLUMN_MEMBER(struct call_total, counts.past_limit) },
	{ "lost", COLUMN_MEMBER(struct call_total, counts.lost) },
	{ "tail_calls", COLUMN_MEMBER(struct call_total, counts.partial) },
	{ "changed_thread", COLUMN_MEMBER(struct call_total, counts.changed_thread) },
	{ "open_ns", COLUMN_MEMBER(struct call_total, counts.open_ns) },
	{ "wall_sum_ns", .read = read_sum, .offset = AMOUNT_WALL },
	{ "min", .read = read_wall_percentile, PERCENTILE(min), .audiences = AUDIENCE_CSV },
	{ "p50", "P50", read_wall_percentile, WALL_PERCENTILE(p50) },
	{ "p99", "P99", read_wall_percentile, WALL_PERCENTILE(p99) },
	{ "max", "MAX", read_wall_percentile, WALL_PERCENTILE(max) },
	/* On the screen these come last, so that a narrow one loses them first. */
	{ NULL, "MIN", read_wall_percentile, PERCENTILE(min), .audiences = AUDIENCE_SCREEN },
	{ NULL, "ABANDONED", read_count, COUNTED(abandoned), .audiences = AUDIENCE_SCREEN },
	{ NULL, "SKIPPED", read_count, COUNTED(skipped), .audiences = AUDIENCE_SCREEN },
	{ NULL, "LOST", read_count, COUNTED(lost), .audiences = AUDIENCE_SCREEN },
	{ "cpu_ns", .read = read_sum, .offset = AMOUNT_CPU },
	{ "counts", .read = read_sum, .unit = UNIT_COUNT, .repeat = REPEAT_PER_EVENT },
	{ "metrics", .read = read_sum, .decimals = DECIMALS_ALL, .repeat = REPEAT_PER_METRIC },
	{ "probed_share", .read = read_probed_share, .decimals = 3 },
	{ "coverage", .read = read_coverage, .decimals = 3, .repeat = REPEAT_PER_EVENT, .csv_before = "estimated",
	  .is_qualifier = true },
	{ "estimated", .read = read_estimates, .csv_before = "scope", .is_qualifier = true },
	{ "scope", .read = table_read_scope, .repeat = REPEAT_PER_EVENT, .audiences = AUDIENCE_CSV,
	  .is_qualifier = true },
	{ "spreads", .read = read_spreads, OF_ALL_THREADS },
	{ "scaled_entries", .read = read_scaled_entries, .variants = ALL_THREADS },
	{ "scaled_wall_sum_ns", .read = read_scaled_sum, .offset = AMOUNT_WALL, OF_ALL_THREADS },
	{ "scaled_cpu_ns", .read = read_scaled_sum, .offset = AMOUNT_CPU, OF_ALL_THREADS },
	{ "scaled_counts", .read = read_scaled_sum, .repeat = REPEAT_PER_EVENT, OF_ALL_THREADS },
	{ "probe_cost_pct", .read = read_probe_overhead, .decimals = 1, OF_ALL_THREADS },
	{ "unlisted", .read = read_unlisted, OF_ALL_THREADS },
	{ "threads", .read = read_thread_count, .offset = offsetof(struct call_stats, threads), OF_ALL_THREADS },
	{ "threads_probed", .read = read_thread_count, .offset = offsetof(struct call_stats, threads_probed),
	  OF_ALL_THREADS },
};

COLUMN_READER(read_method, cell_text(probe_method_names[function_of(column)->method]));

static struct cell read_floor(const struct table_column *column, const void *row)
{
	struct table_options options = column->options;

	options.variant = FLOOR;
	return table_read_nested(&call_table, options, &stats_of(column)->floors[function_of(column)->method]);
}

static const struct column_spec probe_specs[] = {
	{ "type", .constant = "probe" },
	{ "function", .read = read_function },
	{ "symbol", COLUMN_MEMBER(struct function_calls, symbol) },
	{ "module", COLUMN_MEMBER(struct function_calls, module) },
	{ "pid", COLUMN_MEMBER(struct function_calls, pid) },
	{ "method", .read = read_method },
	{ "exit_probes", COLUMN_MEMBER(struct function_calls, exit_count) },
	{ "floor", .read = read_floor },
};

void call_columns_make(struct table_columns *columns, enum call_table table, enum audience audience,
                       const struct call_context *context)
{
	static const struct table total_table = { total_specs, .count = COUNT_OF(total_specs) };
	static const struct table probe_table = { probe_specs, COUNT_OF(probe_specs), AUDIENCE_JSON };
	static const struct table *const tables[CALL_TABLE_COUNT] = {
		[CALLS_LISTED] = &call_table,
		[CALLS_SLOWEST] = &call_table,
		[CALLS_LATEST] = &call_table,
		[CALLS_FIGURES] = &call_table,
		[CALLS_PERCENTILES] = &percentile_table,
		[CALLS_THREAD_TOTALS] = &total_table,
		[CALLS_FUNCTION_TOTAL] = &total_table,
		[CALLS_PROBE] = &probe_table,
	};
	const struct call_request *request = context->request;
	unsigned variant = !request ? 0
	                            : 1U << table | (request->slice_period ? SLICES : 0) |
	                                      (request->function_count > 1 ? 0 : ONE_FUNCTION) |
	                                      (request->takes_arguments ? ARGUMENTS : 0);

	table_columns_make(columns, tables[table],
	                   (struct table_options){ audience, variant, MODE_TOTAL, context->events, context->metrics,
	                                           .context = context });
}
