/*
 * Writes the updates of a run into a recording, in order and in the newest format. It blocks on the disk, so the
 * recorder runs it on a thread of its own. Failures are kept in the file's database.
 */
#pragma once

#include "src/store/write/call_writer.h"
#include "src/store/write/db_file.h"
#include "src/store/write/interval_writer.h"

struct writer {
	struct db_file file;
	struct interval_writer intervals;
	struct call_writer calls;
	struct profile *profile; /* Retained: the profile that was written last; or NULL. */
	uint64_t entries, metrics; /* How many were written. */
};

/* Creates the file and its tables. The writer must not move. Close it even after a failure. */
bool writer_open(struct writer *writer, const char *path, const struct recorded_settings *run);
void writer_close(struct writer *writer);

/* Call these between db_file_begin() and db_file_commit(). UPDATE_END marks the recording as complete. */
void writer_add_update(struct writer *writer, const struct update *update, uint64_t received_ns);
void writer_add_metric(struct writer *writer, const struct metric_definition *definition);
