/* A hash table from task ids to pointers that it does not own. Zeroed means empty, and empty holds no memory. */
#pragma once

#include <sys/types.h>

struct id_map {
	struct id_map_entry *entries;
};

void *id_map_find(const struct id_map *map, pid_t id);
/* Replaces what `id` mapped to. */
void id_map_put(struct id_map *map, pid_t id, void *item);
/* Does nothing unless `id` maps to `item`: the id may have passed to a newer task. */
void id_map_remove(struct id_map *map, pid_t id, const void *item);
