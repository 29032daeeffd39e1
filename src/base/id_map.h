/*
 * A hash table from task ids to pointers, which it does not own. Zeroed means empty, and an empty map holds no memory.
 */
#pragma once

#include <sys/types.h>

struct id_map {
	struct id_map_entry *entries;
};

/* Runs the next statement with `type *item` for each item, oldest first. The statement may remove that item only. */
#define ID_MAP_EACH(type, item, map)                                                                                   \
	for (struct id_map item##_rest = *(map); item##_rest.entries; item##_rest.entries = NULL)                      \
		for (type * item /* NOLINT(bugprone-macro-parentheses) */; ((item) = id_map_advance(&item##_rest));)

/* For ID_MAP_EACH: returns the first item of `rest`, or NULL, and moves `rest` past it. */
void *id_map_advance(struct id_map *rest);
/* The item that was added first; NULL if the map is empty. */
void *id_map_oldest(const struct id_map *map);
size_t id_map_count(const struct id_map *map);
void *id_map_find(const struct id_map *map, pid_t id);
/* Maps `id` to `item`, in place of any earlier item. */
void id_map_put(struct id_map *map, pid_t id, void *item);
/* Removes `id` only if it maps to `item`, since the id may have passed to a newer task. */
void id_map_remove(struct id_map *map, pid_t id, const void *item);
void id_map_clear(struct id_map *map);
