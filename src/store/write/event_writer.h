/* Writes the event lists of a recording: one for each switch of events, for each profile and for each call request. */
#pragma once

#include "src/store/schema.h"

/* Writes an event list and returns its new id. `snapshot` tells when the totals began, and may be NULL. */
uint64_t event_writer_add(struct database *database, const struct event_list *events, const struct snapshot *snapshot);
/*
 * Rewrites the event list of a call request. Bit i of `uncounted` says that event i has never counted; it is stored
 * with `via_perf` false.
 */
void event_writer_replace(struct database *database, uint64_t list, const struct event_list *events,
                          uint64_t uncounted);
