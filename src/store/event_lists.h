/* The lists of events in a recording. */
#pragma once

#include "src/base/key_map.h"
#include "src/store/schema.h"

/* `snapshot` tells when the totals began, and may be NULL. Returns the list's id. */
uint64_t event_lists_write(struct database *database, const struct event_list *events, const struct snapshot *snapshot);

struct stored_list {
	uint64_t id;
	struct event_list *events; /* Retained. */
	uint64_t totals_begin_ns, counted_since_ns[EVENT_LIMIT];
};

/* A reader's. An event that was dropped and added again has one id here, so that one formula serves throughout. */
struct event_lists {
	struct database *database;
	struct vector lists; /* Owned; the latest that were read. */
	struct vector events; /* Owned: each event that was counted, once. */
	struct key_map ids; /* From those in the file. */
};

void event_lists_open(struct event_lists *lists, struct database *database);
void event_lists_close(struct event_lists *lists);
/* It lasts until the next call. NULL on failure. */
const struct stored_list *event_lists_read(struct event_lists *lists, uint64_t id);
unsigned event_lists_translate(const struct event_lists *lists, uint64_t stored_id);
