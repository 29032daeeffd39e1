/* The lists of events in a recording. */
#pragma once

#include "src/base/key_map.h"
#include "src/store/schema.h"

/* `snapshot` tells when the totals began, and may be NULL. Returns the list's id. */
uint64_t event_reader_write(struct database *database, const struct event_list *events,
                            const struct snapshot *snapshot);

struct stored_list {
	uint64_t id;
	struct event_list *events; /* Retained. */
	uint64_t totals_begin_ns, counted_since_ns[EVENT_LIMIT];
};

/* A reader's. An event that was dropped and added again has one id here, so that one formula serves throughout. */
struct event_reader {
	struct database *database;
	struct vector lists; /* Owned; the latest that were read. */
	struct vector events; /* Owned: each event that was counted, once. */
	struct key_map ids; /* From those in the file. */
};

void event_reader_open(struct event_reader *lists, struct database *database);
void event_reader_close(struct event_reader *lists);
/* It lasts until the next call. NULL on failure. */
const struct stored_list *event_reader_read(struct event_reader *lists, uint64_t id);
unsigned event_reader_translate(const struct event_reader *lists, uint64_t stored_id);
