/*
 * Reads the event lists of a recording, and caches the latest few. An event that was dropped and added again during
 * the run has several ids in the file, and in a folder each run has its own ids. Here it gets one, so that a formula
 * holds for the whole replay.
 */
#pragma once

#include "src/base/key_map.h"
#include "src/store/schema.h"

struct stored_list {
	uint64_t id;
	struct event_list *events; /* Retained. */
	uint64_t totals_begin_ns, counted_since_ns[EVENT_LIMIT]; /* As in a snapshot. */
};

/* Each has an owned `struct event` for each one that was ever counted, once. */
struct known_events {
	struct vector events, copies;
};

struct event_reader {
	struct database *database;
	struct vector cache; /* Owned lists, oldest first. */
	struct known_events *known;
	struct key_map ids; /* From the ids in the file to those in the replay. */
};

void event_reader_open(struct event_reader *reader, struct database *database, struct known_events *known);
void event_reader_close(struct event_reader *reader);
/* The list is valid until the next call. NULL on failure. */
const struct stored_list *event_reader_read(struct event_reader *reader, uint64_t id);
/* The replay's id for an event's id in the file. */
unsigned event_reader_translate(const struct event_reader *reader, uint64_t stored_id);
