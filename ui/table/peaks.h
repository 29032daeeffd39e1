/* Finds the intervals in which a column of the task table was highest. Zeroed means that no search has begun. */
#pragma once

#include "src/base/array.h"
#include "ui/table/task_list.h"

struct peak {
	uint64_t end_ns, number; /* Those of the interval's snapshot. */
	struct row_key key;
	double value;
};

struct peaks {
	struct table_column column; /* In MODE_RATE. Its metric must last as long as the search. */
	struct event event; /* A copy of the column's event, whose snapshot may be released. */
	struct task_settings settings;
	uint64_t only_row; /* A task's serial, or 0 for any row that the settings list. */
	struct snapshot *grouped; /* Retained: the snapshot that was added last, grouped as the settings say. */
	ARRAY(struct peak) found; /* The highest row of each interval. */
};

void peaks_begin(struct peaks *peaks, const struct table_column *column, const struct task_settings *settings,
                 uint64_t only_row);
void peaks_add_snapshot(struct peaks *peaks, const struct snapshot *ungrouped);
/* Puts the highest first. */
void peaks_sort(struct peaks *peaks);
void peaks_free(struct peaks *peaks);
