/*
 * Writes each snapshot as its changes from the one before, so that an idle task takes no space. Now and then it writes
 * a keyframe, an interval with every task, from which a reader can start.
 */
#pragma once

#include "src/store/schema.h"

struct row_keys {
	ARRAY(struct row_key) keys;
};

/* Set the database, and zero the rest. */
struct interval_writer {
	struct database *database;
	struct snapshot *last; /* Retained: the snapshot that was written last. */
	struct interval_row current; /* Its row in `intervals`. */
	struct row_keys active; /* Its rows that had counts to write, which they have again if they do not change. */
	uint64_t rows, keyframe_rows; /* The SQL rows written since the latest keyframe began, and in that keyframe. */
};

/* `entries` and `metrics` are how many of those the recording has so far. */
void interval_writer_add(struct interval_writer *writer, struct snapshot *snapshot, uint64_t entries, uint64_t metrics);
void interval_writer_free(struct interval_writer *writer);
