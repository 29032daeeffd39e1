/*
 * Fills the timeline's strip from one file. Each interval has the CPU use of the whole target in a column of its own.
 * For a part of the target, and in format 1, the snapshots have to be read.
 */
#pragma once

#include "src/store/read/narrowing.h"
#include "src/store/read/recording.h"

/* Zeroed at first. */
struct strip_reader {
	struct reader_cursor *cursor; /* For the snapshots; or NULL. */
};

/* As add_to_strip() in reader.h. `narrowing` may be NULL. */
uint64_t strip_reader_add(struct strip_reader *reader, struct recording *recording, struct narrowing *narrowing,
                          uint64_t first, struct strip *strip);
void strip_reader_free(struct strip_reader *reader, struct recording *recording);
