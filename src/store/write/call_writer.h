/* Writes the rows under an entry of calls, or of their statistics. */
#pragma once

#include "src/store/schema.h"

/* As what has changed since `last`, the statistics that were written before them; that may be NULL. */
void call_writer_add_stats(struct database *database, uint64_t entry, const struct call_stats *stats,
                           const struct call_stats *last);
void call_writer_add_calls(struct database *database, uint64_t entry, const struct call_list *list);
