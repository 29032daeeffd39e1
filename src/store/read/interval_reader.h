/* Makes snapshots of a recording's intervals. Zeroed but for the first two members means before the first. */
#pragma once

#include "src/store/read/event_reader.h"

struct interval_reader {
	struct database *database;
	struct event_reader *event_reader;
	struct interval_row head; /* Of the interval that it has got to. */
	struct event_list *events; /* Retained. */
	uint64_t totals_begin_ns, counted_since_ns[EVENT_LIMIT];
	struct vector members, processes; /* All tasks, which it owns; those that stand under none. By rising serial. */
	struct vector restless; /* Those that have counts in this interval. */
};

/* False if there is no such interval, or on failure. */
bool interval_reader_find(struct database *database, uint64_t number, struct interval_row *head);
/* Any interval; the next is the quickest. NULL on failure. */
struct snapshot *interval_reader_read(struct interval_reader *reader, const struct interval_row *head);
void interval_reader_free(struct interval_reader *reader);
