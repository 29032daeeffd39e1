/* How a figure of a task differs from what it was in the interval that is the baseline. */
#pragma once

#include "ui/table/column.h"

struct comparison {
	const struct snapshot *shown, *baseline;
};

/* A task that was not there used nothing. */
struct change {
	struct count shown, baseline, difference;
	bool is_new, is_gone;
};

/* The line may be of either snapshot. */
struct change change_of(const struct column *column, const struct line *line, struct comparison comparison,
                        enum mode mode);
