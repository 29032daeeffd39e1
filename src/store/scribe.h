/* Puts what happens in a run into its recording, in order. */
#pragma once

#include "src/store/interval_writer.h"

struct scribe {
	struct database database;
	struct interval_writer intervals;
	struct profile *profile; /* Retained: the latest that was written, or NULL. */
	struct call_stats *call_stats; /* Likewise. */
	uint64_t entries, definitions;
};

/* The scribe must not move. Close it even after a failure, which is the database's. */
bool scribe_open(struct scribe *scribe, const char *path, const struct run *run);
void scribe_close(struct scribe *scribe);

/* These need a transaction. */
void scribe_add_update(struct scribe *scribe, const struct update *update, uint64_t heard_ns);
void scribe_add_definition(struct scribe *scribe, const struct definition *definition);
void scribe_add_ending(struct scribe *scribe, const struct outcome *outcome);
