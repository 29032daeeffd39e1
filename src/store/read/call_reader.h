/* Reads the entries about calls: batches of single calls, and the totals, which the file holds as their changes. */
#pragma once

#include "src/store/read/call_detail_reader.h"
#include "src/store/read/event_reader.h"

/* Set the first two members, and zero the rest. */
struct call_reader {
	struct database *database;
	struct event_reader *event_reader;
	struct call_stats *stats; /* Retained: the totals as far as they have been read; or NULL. */
	struct call_detail_reader details;
};

/* Reads the call request with this id. The caller releases its events. */
bool call_reader_request(struct event_reader *event_reader, unsigned id, struct call_request *request);
/* Brings `stats` up to an entry of totals. A request's entries must be applied in order, from its first. */
bool call_reader_apply(struct call_reader *reader, const struct entry_row *entry);
/* Reads an entry of single calls, which must be of the same request as `stats`. NULL on failure. */
struct call_list *call_reader_calls(struct call_reader *reader, const struct entry_row *entry);
/* Releases `stats` and the stacks. The reader can then begin again. */
void call_reader_clear(struct call_reader *reader);
