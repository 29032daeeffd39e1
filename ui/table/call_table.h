/* The columns and the words of calls, the same on the screen and in print. */
#pragma once

#include "src/model/calls.h"
#include "ui/table/column.h"

struct call_column {
	char title[COLUMN_TITLE_SIZE];
	enum unit unit;
	size_t amount; /* Unless it is a metric's. */
	const struct metric *metric;
	int spare; /* As for a column of tasks. */
};

struct call_columns {
	size_t count;
	struct call_column items[COLUMN_LIMIT];
};

/* Wall time, CPU time, the events, and then the metrics. */
void call_table_columns(const struct call_request *request, const struct vector *metrics, struct call_columns *columns);
struct count call_table_metric(const struct call_request *request, const struct metric *metric,
                               const struct call *call);
void call_table_cell(const struct call_request *request, const struct call_column *column, const struct call *call,
                     char cell[NUMBER_SIZE]);
/* The minimum, the median, the 99th percentile and the maximum, for a column that is no metric's. */
void call_table_spread(const struct call_request *request, const struct call_column *column,
                       const struct function_calls *function, char cells[4][NUMBER_SIZE]);

/* How a call differs from the median one, as in "93x: on CPU, +64 faults". Empty if it is not much slower. */
void call_table_verdict(const struct call_stats *stats, const struct call *call, char *text, size_t size);
/* Add owned phrases: what is probed and how; and what became of the entries. */
void call_table_describe(const struct call_stats *stats, size_t function, struct vector *phrases);
void call_table_account(const struct call_stats *stats, const struct call_counts *counts, struct vector *phrases);
/* A count of entries or exits, which is a lower bound if some may have gone uncounted. */
struct count call_table_hits(const struct call_stats *stats, const struct call_counts *counts, uint64_t hits);
/* A sum over all threads' measured calls, scaled up over the gaps or else marked as a lower bound. */
struct count call_table_over_gaps(const struct call_stats *stats, struct count sum);
