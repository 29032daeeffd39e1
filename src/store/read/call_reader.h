/* Builds a recording's statistics of calls up again. Zeroed but for the first two members means none yet. */
#pragma once

#include "src/store/read/event_reader.h"

struct call_reader {
	struct database *database;
	struct event_reader *event_reader;
	struct call_stats *stats; /* As far as they have been read; or NULL. */
};

/* The caller releases its events. */
bool call_reader_request(struct event_reader *event_reader, unsigned id, struct call_request *request);
/* Each entry of a trigger must come after the one before it. */
bool call_reader_apply(struct call_reader *reader, const struct entry_row *entry);
/* Of the present trigger. NULL on failure. */
struct call_list *call_reader_calls(struct call_reader *reader, const struct entry_row *entry);
/* It can then begin anew. */
void call_reader_clear(struct call_reader *reader);
