/* What the tables of single calls and of their totals share. Only the files of those tables include this. */
#pragma once

#include "ui/table/call_columns.h"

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

/* These are what a column's `struct call_context` gives. */
const struct call_context *call_figures_context(const struct table_column *column);
const struct call_stats *call_figures_stats(const struct table_column *column);
const struct function_calls *call_figures_function(const struct table_column *column);

/* The place of a column's figure in a call's amounts, or AMOUNT_LIMIT if the request lacks its event. */
size_t call_figures_amount(const struct table_column *column);
/* Reads a time, an event or a metric from a `struct call`. */
struct cell call_figures_read(const struct table_column *column, const void *row);
/* Reads the name of the context's function, as it was typed. */
struct cell call_figures_read_function(const struct table_column *column, const void *row);
