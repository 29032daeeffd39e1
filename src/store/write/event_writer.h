/* Writes the event lists of a recording: one for each switch of events, for each profile and for each call request. */
#pragma once

#include "src/store/schema.h"

/* `snapshot` tells when the totals began, and may be NULL. Returns the new list's id. */
uint64_t event_writer_add(struct database *database, const struct event_list *events, const struct snapshot *snapshot);
/* Writes a call request's list again. The events that have a bit in `uncounted` are stored as having no counter. */
void event_writer_replace(struct database *database, uint64_t list, const struct event_list *events,
                          uint64_t uncounted);
