/*
 * Keeps the grouped forms of the snapshots that the screen has used lately, so that a frame with charts sums only the
 * interval that is new. Zeroed means empty.
 */
#pragma once

#include "ui/table/task_groups.h"

struct group_cache {
	ARRAY(struct cached_groups) entries;
	uint64_t frame;
	size_t last_found;
};

/* The cached result of task_groups_make(); NULL for a NULL snapshot. Valid during this frame and the next. */
struct snapshot *group_cache_get(struct group_cache *cache, const struct snapshot *snapshot,
                                 const struct group_query *query);
/* Begins a frame, and drops what has not been used for some frames. */
void group_cache_next_frame(struct group_cache *cache);
void group_cache_free(struct group_cache *cache);
