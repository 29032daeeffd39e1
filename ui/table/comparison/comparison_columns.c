#include "ui/table/comparison/comparison_columns.h"

#include <math.h>
#include <stdio.h>

#include "src/base/alloc.h"
#include "src/base/text.h"
#include "ui/table/comparison/run_series.h"

enum {
	VALUE_DECIMALS = 3,
	PERCENT_DECIMALS = 4,
};

static const struct column_spec command_specs[] = {
	{ "type", .constant = "command" },
	{ "command", COLUMN_MEMBER(struct compared_command, number) },
	{ "text", COLUMN_MEMBER(struct compared_command, text) },
	{ "shell", COLUMN_MEMBER(struct compared_command, shell) },
};

static struct cell read_figures(const struct table_column *column, const void *row)
{
	const struct compared_run *run = row;
	struct cell object = { .kind = CELL_OBJECT };

	for (size_t i = 0; i < run->figures->count; i++) {
		struct cell value = cell_count(run->values[i]);

		value.decimals = run->figures->items[i].unit == UNIT_RATIO ? DECIMALS_ALL : 0;
		cell_add(&object, run->figures->items[i].name, value);
	}
	return object;
}

static struct cell read_estimated_figures(const struct table_column *column, const void *row)
{
	const struct compared_run *run = row;
	struct cell list = { .kind = CELL_LIST };

	for (size_t i = 0; i < run->figures->count; i++)
		cell_add(&list, NULL,
		         cell_if(run->values[i].state == VALUE_ESTIMATED, cell_text(run->figures->items[i].name)));
	return list;
}

static const struct column_spec run_specs[] = {
	{ "type", .constant = "run" },
	{ "command", COLUMN_MEMBER(struct compared_run, command) },
	{ "run", COLUMN_MEMBER(struct compared_run, number) },
	{ "exit_status", COLUMN_MEMBER(struct compared_run, exit_status) },
	{ "figures", .read = read_figures },
	{ "estimated", .read = read_estimated_figures },
};

/* The rows of spreads and of comparisons both begin with their figure. */
static const struct compared_figure *figure_of(const void *row)
{
	return *(const struct compared_figure *const *)row;
}

static bool fit_names(struct table_column *column)
{
	const struct compared_figures *figures = column->options.context;

	for (size_t i = 0; i < figures->count; i++) {
		struct cell title = compared_figures_title(&figures->items[i]);

		column->width = text_width(title.text) > column->width ? text_width(title.text) : column->width;
		cell_free(&title);
	}
	return true;
}

static struct cell read_name(const struct table_column *column, const void *row)
{
	return column->options.audience & AUDIENCE_PEOPLE ? compared_figures_title(figure_of(row))
	                                                  : cell_text(figure_of(row)->name);
}

static struct cell read_unit(const struct table_column *column, const void *row)
{
	const struct compared_figure *figure = figure_of(row);

	return cell_text(figure->metric         ? NULL
	                 : !figure->event       ? "ns"
	                 : *figure->event->unit ? figure->event->unit
	                                        : "count");
}

/* A number in the unit of the row's figure, which is known as well as `like` is. */
static struct cell value_cell(const void *row, double number, struct count like)
{
	struct cell cell = cell_count(isnan(number) ? (struct count){ 0 } : like);

	cell.count.number = number;
	cell.unit = figure_of(row)->unit;
	cell.decimals = cell.unit == UNIT_RATIO ? DECIMALS_ALL : number == floor(number) ? 0 : VALUE_DECIMALS;
	return cell;
}

/* A deviation as a percentage of the mean, as "1.2%". */
static struct cell deviation_cell(double deviation, struct count mean)
{
	char percent[NUMBER_SIZE];

	if (!count_is_known(mean) || mean.number == 0 || isnan(deviation))
		return cell_text(NULL);
	number_format(percent, 100 * deviation / fabs(mean.number), UNIT_PERCENT);
	return cell_format("%s%%", percent);
}

static const struct figure_spread *spread_of(const void *row)
{
	return row;
}

static struct cell read_statistic(const struct table_column *column, const void *row)
{
	return value_cell(row, *(const double *)((const char *)row + column->spec->offset), spread_of(row)->state);
}

#define STATISTIC(member) .read = read_statistic, .offset = offsetof(struct figure_spread, spread.member)

COLUMN_READER(read_margin_share, deviation_cell(spread_of(row)->spread.margin, spread_of(row)->state));
COLUMN_READER(read_low,
              value_cell(row, spread_of(row)->spread.mean - spread_of(row)->spread.margin, spread_of(row)->state));
COLUMN_READER(read_high,
              value_cell(row, spread_of(row)->spread.mean + spread_of(row)->spread.margin, spread_of(row)->state));

static const struct column_spec spread_specs[] = {
	{ "type", .constant = "spread" },
	{ "command", COLUMN_MEMBER(struct figure_spread, command) },
	{ "name", "FIGURE", read_name, .unit = UNIT_TEXT, .adapt = fit_names },
	{ "unit", .read = read_unit },
	{ "runs", COLUMN_MEMBER(struct figure_spread, runs) },
	{ "mean", "MEAN", STATISTIC(mean), .width = 8 },
	{ .title = "+-(95%)", .read = read_margin_share, .width = 8 },
	{ "low", .read = read_low },
	{ "high", .read = read_high },
	{ "stddev", "STDDEV", STATISTIC(stddev), .width = 8 },
	{ "min", "MIN", STATISTIC(min), .width = 8 },
	{ "median", "MEDIAN", STATISTIC(median), .width = 8 },
	{ "max", "MAX", STATISTIC(max), .width = 8 },
	{ "estimated", .lists_estimates = true, .is_qualifier = true },
};

void comparison_columns_format_share(char text[NUMBER_SIZE], double share)
{
	double percent = 100 * fabs(share);

	if (isnan(share) || isinf(share))
		snprintf(text, NUMBER_SIZE, isnan(share) ? "-" : share > 0 ? "+inf" : "-inf");
	else if (share == 0)
		snprintf(text, NUMBER_SIZE, "0%%");
	else
		snprintf(text, NUMBER_SIZE, percent < 1e6 ? "%+.*f%%" : "%+.*e%%",
		         percent < 0.995   ? 2
		         : percent < 99.95 ? 1
		                           : 0,
		         100 * share);
}

void comparison_columns_describe(const struct figure_comparison *comparison, char text[CHANGE_TEXT_SIZE])
{
	const struct change *change = &comparison->change;
	const char *verb = change->share < 0 ? "fallen" : "grown";
	char numbers[3][NUMBER_SIZE];

	comparison_columns_format_share(numbers[0], change->share);
	comparison_columns_format_share(numbers[1], change->low);
	comparison_columns_format_share(numbers[2], change->high);
	if (isnan(change->share)) {
		snprintf(text, CHANGE_TEXT_SIZE, "has changed by %s to %s", numbers[1], numbers[2]);
	} else if (isinf(change->share)) {
		number_format_count(numbers[0], comparison->new, comparison->figure->unit);
		snprintf(text, CHANGE_TEXT_SIZE, "has %s from 0 to %s", verb, numbers[0]);
	} else {
		snprintf(text, CHANGE_TEXT_SIZE, "has %s by %s (%s to %s)", verb, numbers[0] + (change->share != 0),
		         numbers[1], numbers[2]);
	}
}

static const struct figure_comparison *comparison_of(const void *row)
{
	return row;
}

static struct cell read_share(const struct table_column *column, const void *row)
{
	const struct figure_comparison *comparison = row;
	double share = *(const double *)((const char *)row + column->spec->offset);
	bool is_estimate = comparison->old.state == VALUE_ESTIMATED || comparison->new.state == VALUE_ESTIMATED;
	char text[NUMBER_SIZE];

	if (column->options.audience & AUDIENCE_PROGRAMS)
		return cell_or_null(isfinite(share), cell_number(100 * share));
	comparison_columns_format_share(text, share);
	return cell_format("%s%s", is_estimate && !isnan(share) ? "~" : "", text);
}

#define SHARE(member)                                                                                                  \
	.read = read_share, .offset = offsetof(struct figure_comparison, change.member), .decimals = PERCENT_DECIMALS

static struct cell read_significant(const struct table_column *column, const void *row)
{
	struct change change = comparison_of(row)->change;

	if (column->options.audience & AUDIENCE_PROGRAMS)
		return cell_or_null(!isnan(change.low), cell_flag(statistics_is_significant(change)));
	return cell_text(change.low > 0 ? "more" : change.high < 0 ? "less" : "");
}

COLUMN_READER(read_old, value_cell(row, comparison_of(row)->old.number, comparison_of(row)->old));
COLUMN_READER(read_new, value_cell(row, comparison_of(row)->new.number, comparison_of(row)->new));
COLUMN_READER(read_old_deviation, deviation_cell(comparison_of(row)->old_stddev, comparison_of(row)->old));
COLUMN_READER(read_new_deviation, deviation_cell(comparison_of(row)->new_stddev, comparison_of(row)->new));

static const struct column_spec comparison_specs[] = {
	{ "type", .constant = "comparison" },
	{ "command", COLUMN_MEMBER(struct figure_comparison, command), .variants = COMPARISON_OF_COMMANDS },
	{ "name", "FIGURE", read_name, .unit = UNIT_TEXT, .adapt = fit_names },
	{ "unit", .read = read_unit },
	{ "old", "OLD", read_old, .width = 7 },
	{ .title = "+-", .read = read_old_deviation, .width = 5, .variants = COMPARISON_OF_COMMANDS },
	{ "new", "NEW", read_new, .width = 8 },
	{ .title = "+-", .read = read_new_deviation, .width = 5, .variants = COMPARISON_OF_COMMANDS },
	{ "change_pct", "CHANGE", SHARE(share), .width = 8 },
	{ "low_pct", "LOW", SHARE(low), .width = 7 },
	{ "high_pct", "HIGH", SHARE(high), .width = 7 },
	{ "significant", "", read_significant, .unit = UNIT_TEXT, .indent = 1, .is_optional = true },
	{ "estimated", .lists_estimates = true, .is_qualifier = true },
};

const struct table command_columns = { command_specs, COUNT_OF(command_specs), AUDIENCE_JSON };
const struct table run_columns = { run_specs, COUNT_OF(run_specs), AUDIENCE_JSON };
const struct table spread_columns = { spread_specs, .count = COUNT_OF(spread_specs) };
const struct table comparison_columns = { comparison_specs, .count = COUNT_OF(comparison_specs) };
