/* Puts what happens in a run into its recording, in order. */
#pragma once

#include "src/store/write/interval_writer.h"

struct writer {
	struct database database;
	struct interval_writer intervals;
	struct profile *profile; /* Retained: the latest that was written, or NULL. */
	struct call_stats *call_stats; /* Likewise. */
	uint64_t entries, definitions;
};

/* The scribe must not move. Close it even after a failure, which is the database's. */
bool writer_open(struct writer *writer, const char *path, const struct run_info *run);
void writer_close(struct writer *writer);

/* These need a transaction. */
void writer_add_update(struct writer *writer, const struct update *update, uint64_t received_ns);
void writer_add_metric(struct writer *writer, const struct metric_definition *definition);
void writer_add_ending(struct writer *writer, const struct outcome *outcome);
