/* Writes a snapshot's waits as their changes from those of the snapshot before. Zeroed means ready. */
#pragma once

#include "src/base/key_map.h"
#include "src/store/schema.h"

struct wait_writer {
	/* The ids of the stacks and the waits that have been written since the last keyframe, by their hashes. */
	struct key_map stacks, waits;
	uint32_t last_id;
};

/* `before` is NULL in a keyframe, and `waits` if there are none. */
void wait_writer_add(struct wait_writer *writer, struct database *database, uint64_t interval,
                     const struct waits *before, const struct waits *waits);
void wait_writer_free(struct wait_writer *writer);
