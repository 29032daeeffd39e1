/* The tables of `pfmtop calls`, and of the slices of --every. */
#pragma once

#include "src/model/calls.h"
#include "ui/table/table.h"

/* The context of all these tables. It must last as long as their columns. */
struct call_context {
	const struct call_request *request; /* NULL gives the columns of all variants, which cannot be read. */
	const struct event_list *events; /* The events that get columns, matched by name with the request's. */
	const struct vector *metrics;
	const struct call_stats *stats; /* CALLS_LISTED needs neither this nor `function`. */
	size_t function;
};

enum call_table {
	CALLS_LISTED, /* The rows of these four are `struct call`. */
	CALLS_SLOWEST, /* These two also say how each call differs from the median one. */
	CALLS_LATEST,
	CALLS_FIGURES, /* Only the measured columns: wall time, CPU time, the events and the metrics. */
	CALLS_PERCENTILES, /* Each row is a `struct table_column` of CALLS_FIGURES. */
	CALLS_THREAD_TOTALS, /* The rows of these two are `struct call_total`. */
	CALLS_FUNCTION_TOTAL,
	CALLS_PROBE, /* Its one row is the `struct function_calls`. */
	CALL_TABLE_COUNT,
};

void call_columns_make(struct table_columns *columns, enum call_table table, enum audience audience,
                       const struct call_context *context);
