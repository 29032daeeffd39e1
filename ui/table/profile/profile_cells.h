/* What the tables of a profile have in common. Their columns' context is a `struct profile_context`. */
#pragma once

#include "ui/table/profile/profile_columns.h"

/* The part of a `struct column_spec` that makes a percentage of a row's `struct weights`. */
#define PERCENT_OF(row_type, weights)                                                                                  \
	.offset = offsetof(row_type, weights), .unit = UNIT_SHARE, .decimals = 3, .width = 5, .text_width = 6

static inline const struct profile_context *context_of(const struct table_column *column)
{
	return column->options.context;
}

static inline const struct profile *profile_of(const struct table_column *column)
{
	return context_of(column)->profile;
}

/* The `self`, `own` or `total` of a hot spot or a line of code, by the column's offset. */
static inline const struct weights *weights_at(const struct table_column *column, const void *row)
{
	return (const struct weights *)((const char *)row + column->spec->offset);
}

/* Whether the rows' weights are estimates. */
bool profile_cells_are_estimates(const struct table_column *column);
/* Whether the rows' totals include callers that were read from the target after the sample. */
bool profile_cells_rest_on_late_callers(const struct profile_context *context);

/* These two read the weights at the column's offset. The first gives samples, or in a profile with waits the time. */
struct cell profile_cells_read_weight(const struct table_column *column, const void *row);
struct cell profile_cells_read_percent(const struct table_column *column, const void *row);
/* The name of the context's function. */
struct cell profile_cells_read_function(const struct table_column *column, const void *row);
