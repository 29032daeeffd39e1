/* Rebuilds the waits of a recording's intervals, one after another from a keyframe on. Zeroed means empty. */
#pragma once

#include "src/base/key_map.h"
#include "src/store/schema.h"

struct wait_reader {
	struct waits *waits; /* Retained: those of the current interval; or NULL. */
	size_t fresh_bytes; /* What they do not share with those of the interval before. */
	/* Retained: the stacks and the waits since the keyframe. The maps give their positions, from 1, by their ids.
	 */
	struct vector stacks, places;
	struct key_map stacks_by_id, places_by_id;
};

/* Applies an interval's rows. A failure is kept in the database. */
void wait_reader_advance(struct wait_reader *reader, struct database *database, uint64_t interval);
void wait_reader_clear(struct wait_reader *reader);
