/*
 * Where a recording is written: a file, or the folder of a flight recorder. The operations block on the disk, and one
 * thread at a time may use them.
 */
#pragma once

#include "src/store/write/retention.h"
#include "src/store/write/writer.h"

struct sink_setup {
	const char *path;
	struct recorded_settings run;
	bool omits_arguments; /* Of commands and of calls. */
	struct retention retention; /* With any bound, `path` is a folder. */
};

struct sink {
	/* UPDATE_END marks the recording as complete. */
	void (*write)(struct sink *sink, const struct write_item *item);
	void (*commit)(struct sink *sink);
	/* Call it after each commit, and again at the time that it returns. May fill in a notice for the user. */
	uint64_t (*maintain)(struct sink *sink, struct error *notice);
	/* Closes the files, or with `deletes` removes what this run has created. Then free() the sink. */
	void (*close)(struct sink *sink, bool deletes);

	char name[256]; /* The path, for messages. */
	struct error failure; /* Once there is one, nothing more is written. */
	struct error remark; /* After close(): what the user should know; or empty. */
	bool has_gaps; /* The remark says that some of the run is missing. */
	atomic_uint segments; /* How many a folder has begun in this run. Any thread may read it. */
};

/* These return NULL on failure. */
struct sink *file_sink_open(const struct sink_setup *setup, struct error *err);
struct sink *folder_sink_open(const struct sink_setup *setup, struct error *err);
