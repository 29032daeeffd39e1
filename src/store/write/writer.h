/*
 * Writes a run into one file, in order and in the newest format. It blocks on the disk, so the recorder runs it on a
 * thread of its own. Failures are kept in the file's database.
 */
#pragma once

#include "src/store/write/call_writer.h"
#include "src/store/write/db_file.h"
#include "src/store/write/interval_writer.h"

struct writer_options {
	bool omits_arguments; /* Of commands and of calls. */
	/* The rest is for a segment of a flight recorder. */
	bool is_segment;
	const struct renumbering *renumbering; /* It must outlive the writer. */
	unsigned call_request_shift; /* Is added to the ids of call requests. */
	uint64_t serials_before; /* The highest serial of a task in the earlier segments. */
};

/* One of the three pointers is set. */
struct write_item {
	const struct update *update;
	const struct metric_definition *definition;
	const struct logged_finding *finding;
	uint64_t received_ns;
};

struct writer {
	struct db_file file;
	struct interval_writer intervals;
	struct call_writer calls;
	struct profile *profile; /* Retained: the profile that was written last; or NULL. */
	uint64_t entries, metrics; /* How many were written. */
};

/* Creates the file and its tables. The writer must not move. Close it even after a failure. */
bool writer_open(struct writer *writer, const char *path, const struct recorded_settings *run,
                 const struct writer_options *options);
void writer_close(struct writer *writer);

/* Begins a transaction if need be, which db_file_commit() ends. UPDATE_END marks the recording as complete. */
void writer_add(struct writer *writer, const struct write_item *item);
