/* Writes the detail rows of the entries about calls: batches of single calls, and the totals as their changes. */
#pragma once

#include "src/store/write/call_detail_writer.h"

/* Set the first two members, and zero the rest. */
struct call_writer {
	struct database *database;
	unsigned request_shift; /* Is added to the ids of requests. */
	struct call_stats *last; /* Retained: the totals that were written last; or NULL. */
	struct call_detail_writer details;
	uint64_t list; /* The id of the event list of the request of `last`. */
	uint64_t uncounted; /* A bit for each event that the list stores as having no counter. */
	uint64_t keyframe; /* The latest entry that has all the totals. */
	uint64_t rows, keyframe_rows; /* The SQL rows of totals since that entry began, and in it. */
};

void call_writer_free(struct call_writer *writer);
/* Returns the entry from which these totals can be read. */
uint64_t call_writer_add_stats(struct call_writer *writer, uint64_t entry, struct call_stats *stats);
/* Writes single calls. They must belong to the request whose totals were written last. */
void call_writer_add_calls(struct call_writer *writer, uint64_t entry, const struct call_list *list);
