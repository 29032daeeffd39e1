/* Writes each snapshot as what has changed since the one before. Zeroed but for the database means at the start. */
#pragma once

#include "src/store/schema.h"

struct row_keys {
	ARRAY(struct row_key) keys;
};

struct interval_writer {
	struct database *database;
	struct snapshot *last; /* Retained. */
	struct interval_row head; /* Its row. */
	struct row_keys restless; /* Its rows that had counts to write, and have them again if they stay. */
	uint64_t rows, whole_rows; /* Written since the latest whole interval began, and in that. */
};

void interval_writer_add(struct interval_writer *writer, struct snapshot *snapshot, uint64_t entries, uint64_t metrics);
void interval_writer_free(struct interval_writer *writer);
