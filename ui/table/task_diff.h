/* How a figure of a task differs between the interval that is shown and the one that the user made the baseline. */
#pragma once

#include "ui/table/task_columns.h"

struct snapshot_pair {
	const struct snapshot *shown, *baseline;
};

/* A task that one of the snapshots lacks counts as 0 there. */
struct task_diff {
	struct count shown, baseline, difference;
	bool is_new, is_gone;
};

/* Compares a column's value for one task. The line may be from either snapshot. */
struct task_diff task_diff_of(const struct table_column *column, const struct task_line *line,
                              struct snapshot_pair snapshots);
