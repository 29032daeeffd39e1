#include "ui/table/call_columns.h"

#include <limits.h>
#include <math.h>

#include "src/base/alloc.h"
#include "src/base/text.h"
#include "ui/table/call_arguments.h"
#include "ui/table/call_figures.h"
#include "ui/table/call_story.h"
#include "ui/table/call_summary.h"
#include "ui/table/call_total_columns.h"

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
              cell_text(call_figures_context(column)->request->functions[((const struct call *)row)->function]));

static struct cell read_comparison(const struct table_column *column, const void *row)
{
	char text[CALL_COMPARISON_SIZE];

	call_summary_compare(call_figures_stats(column), row,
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
	{ "wall_ns", "WALL", call_figures_read, .offset = AMOUNT_WALL, .unit = UNIT_TIME, FIGURE_WIDTHS },
	{ "cpu_ns", "CPU", call_figures_read, .offset = AMOUNT_CPU, .unit = UNIT_TIME, FIGURE_WIDTHS, .drop_order = 1 },
	{ NULL, "WAIT", read_wait, .unit = UNIT_TIME, OF_SINGLE_CALLS, FIGURE_WIDTHS, .drop_order = 3 },
	{ NULL, "BLOCKED", read_blocked, .unit = UNIT_TIME, OF_SINGLE_CALLS, FIGURE_WIDTHS, .drop_order = 3 },
	{ "counts", "", call_figures_read, .unit = UNIT_COUNT, .repeat = REPEAT_PER_EVENT,
	  .adapt = print_counts_in_full, FIGURE_WIDTHS, .drop_order = 1 },
	{ "metrics", "", call_figures_read, .unit = UNIT_RATIO, .decimals = DECIMALS_ALL, .repeat = REPEAT_PER_METRIC,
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

COLUMN_READER(read_method, cell_text(probe_method_names[call_figures_function(column)->method]));

static struct cell read_floor(const struct table_column *column, const void *row)
{
	struct table_options options = column->options;

	options.variant = FLOOR;
	return table_read_nested(&call_table, options,
	                         &call_figures_stats(column)->floors[call_figures_function(column)->method]);
}

static const struct column_spec probe_specs[] = {
	{ "type", .constant = "probe" },
	{ "function", .read = call_figures_read_function },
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
	static const struct table probe_table = { probe_specs, COUNT_OF(probe_specs), AUDIENCE_JSON };
	static const struct table *const tables[CALL_TABLE_COUNT] = {
		[CALLS_LISTED] = &call_table,
		[CALLS_SLOWEST] = &call_table,
		[CALLS_LATEST] = &call_table,
		[CALLS_FIGURES] = &call_table,
		[CALLS_PERCENTILES] = &call_total_columns_percentiles,
		[CALLS_THREAD_TOTALS] = &call_total_columns_totals,
		[CALLS_FUNCTION_TOTAL] = &call_total_columns_totals,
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
