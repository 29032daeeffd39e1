/* The tables that only the comparison of two recordings has: the recordings themselves, and their functions. */
#pragma once

#include "ui/table/comparison/function_diff.h"
#include "ui/table/table.h"

struct diff_side {
	const char *side, *path, *target;
	double time, wall_ns, scale;
	int exit_status; /* -1 unless the recording is of a command that has ended. */
};

/* Their rows are a `struct diff_side`, and a `struct function_change` with its `struct function_diff` as the context.
 */
extern const struct table diff_columns_recording, diff_columns_function;

/* The variant of `diff_columns_function` whose rows are modules. */
enum {
	DIFF_OF_MODULES = 1
};
