#include "ui/table/comparison/diff_columns.h"

#include <math.h>

#include "src/base/alloc.h"
#include "ui/table/comparison/comparison_columns.h"

static struct cell read_exit_status(const struct table_column *column, const void *row)
{
	int status = ((const struct diff_side *)row)->exit_status;

	return cell_or_null(status >= 0, cell_number(status));
}

static const struct column_spec recording_specs[] = {
	{ "type", .constant = "recording" },
	{ "side", COLUMN_MEMBER(struct diff_side, side) },
	{ "path", COLUMN_MEMBER(struct diff_side, path) },
	{ "target", COLUMN_MEMBER(struct diff_side, target) },
	{ "time", COLUMN_MEMBER(struct diff_side, time), .decimals = 3 },
	{ "wall_ns", COLUMN_MEMBER(struct diff_side, wall_ns) },
	{ "scale", COLUMN_MEMBER(struct diff_side, scale), .decimals = 6 },
	{ "exit_status", .read = read_exit_status },
};

static const struct function_change *change_of(const void *row)
{
	return row;
}

static const struct function_diff *diff_of(const struct table_column *column)
{
	return column->options.context;
}

static struct cell amount_cell(const struct table_column *column, struct count amount)
{
	struct cell cell = cell_count(amount);

	cell.unit = diff_of(column)->unit;
	return cell;
}

static struct cell read_gain(const struct table_column *column, const void *row)
{
	const struct function_change *change = row;
	struct cell cell =
		amount_cell(column, count_derive(change->gain, change->amounts[DIFF_OLD], change->amounts[DIFF_NEW]));

	cell.is_change = true;
	return cell;
}

static struct cell read_share(const struct table_column *column, const void *row)
{
	const struct count *amounts = change_of(row)->amounts;
	double share = statistics_plain_change(amounts[DIFF_OLD].number, amounts[DIFF_NEW].number).share;
	char text[NUMBER_SIZE];

	if (column->options.audience & AUDIENCE_PROGRAMS)
		return cell_or_null(isfinite(share), cell_number(100 * share));
	comparison_columns_format_share(text, isfinite(share) ? share : NAN);
	return cell_format("%s", text);
}

static struct cell read_significant(const struct table_column *column, const void *row)
{
	const struct function_change *change = row;

	if (column->options.audience & AUDIENCE_PROGRAMS)
		return cell_or_null(change->is_judged, cell_flag(change->is_significant));
	return cell_text(!change->is_significant ? NULL : change->gain > 0 ? "more" : "less");
}

COLUMN_READER(read_old, amount_cell(column, change_of(row)->amounts[DIFF_OLD]));
COLUMN_READER(read_new, amount_cell(column, change_of(row)->amounts[DIFF_NEW]));
COLUMN_READER(read_unit, cell_text(diff_of(column)->unit == UNIT_TIME ? "ns" : "count"));

static const struct column_spec function_specs[] = {
	{ "type", .constant = "diff_row" },
	{ "name", COLUMN_MEMBER(struct function_change, name) },
	{ "module", COLUMN_MEMBER(struct function_change, module), .csv_before = "unit" },
	{ "unit", .read = read_unit },
	{ "old", "OLD", read_old, .width = 7 },
	{ "new", "NEW", read_new, .width = 8 },
	{ .title = "CHANGE", .read = read_gain, .width = 9 },
	{ "change_pct", "%", read_share, .decimals = 4, .width = 7 },
	{ "significant", "", read_significant, .unit = UNIT_TEXT, .width = 4, .indent = 1 },
	{ .title = "MODULE",
	  COLUMN_MEMBER(struct function_change, module),
	  .unit = UNIT_TEXT,
	  .width = 14,
	  .indent = 1,
	  .zero_is_null = true },
	{ .title = "FUNCTION",
	  COLUMN_MEMBER(struct function_change, name),
	  .unit = UNIT_TEXT,
	  .unless = DIFF_OF_MODULES,
	  .has_function_names = true },
	{ "estimated", .lists_estimates = true, .is_qualifier = true },
};

const struct table diff_columns_recording = { recording_specs, COUNT_OF(recording_specs), AUDIENCE_JSON };
const struct table diff_columns_function = { function_specs, .count = COUNT_OF(function_specs) };
