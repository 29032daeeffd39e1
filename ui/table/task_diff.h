/* How a figure of a task differs from what it was in the interval that is the baseline. */
#pragma once

#include "ui/table/column.h"

struct snapshot_pair {
	const struct snapshot *shown, *baseline;
};

/* A task that was not there used nothing. */
struct task_diff {
	struct count shown, baseline, difference;
	bool is_new, is_gone;
};

/* The line may be of either snapshot. */
struct task_diff task_diff_of(const struct column *column, const struct task_line *line,
                              struct snapshot_pair comparison, enum count_mode mode);
