/*
 * Writes each snapshot as its changes from the one before, so that an idle task takes no space. Now and then it writes
 * a keyframe, an interval with every task, from which a reader can start.
 */
#pragma once

#include "src/store/write/wait_writer.h"

struct row_keys {
	ARRAY(struct row_key) keys;
};

/* Set the first two members, and zero the rest. */
struct interval_writer {
	struct database *database;
	bool omits_arguments; /* Only the first word of a command line is written. */
	struct snapshot *last; /* Retained: the snapshot that was written last. */
	struct interval_row current; /* The row of `last` in the table `intervals`. */
	/*
	 * The rows of `last` that had counts. If the next snapshot shares such a row, its counts must be written again.
	 */
	struct row_keys active;
	struct wait_writer waits;
	uint64_t rows, keyframe_rows; /* The SQL rows written since the latest keyframe began, and in that keyframe. */
};

/* Writes a snapshot. `entries` and `metrics` are how many of each the recording has so far. */
void interval_writer_add(struct interval_writer *writer, struct snapshot *snapshot, uint64_t entries, uint64_t metrics);
void interval_writer_free(struct interval_writer *writer);
