#include "src/base/id_map.h"

#include "src/base/alloc.h"

#define uthash_malloc(size) alloc_zeroed(1, size)
#include <uthash.h>

/* Each entry in a chain is a cache miss, and uthash would let chains grow to ten. */
#undef HASH_BKT_CAPACITY_THRESH
#define HASH_BKT_CAPACITY_THRESH 3U

struct id_map_entry {
	pid_t id;
	void *item;
	UT_hash_handle hh;
};

static struct id_map_entry *find(const struct id_map *map, pid_t id)
{
	struct id_map_entry *entry = NULL;

	HASH_FIND_BYHASHVALUE(hh, map->entries, &id, sizeof id, (unsigned)id, entry);
	return entry;
}

void *id_map_find(const struct id_map *map, pid_t id)
{
	struct id_map_entry *entry = find(map, id);

	return entry ? entry->item : NULL;
}

void id_map_put(struct id_map *map, pid_t id, void *item)
{
	struct id_map_entry *entry = find(map, id);

	if (!entry) {
		entry = alloc_zeroed(1, sizeof *entry);
		entry->id = id;
		/* The kernel hands out ids in sequence, so an id is its own best hash. */
		HASH_ADD_BYHASHVALUE(hh, map->entries, id, sizeof id, (unsigned)id, entry);
	}
	entry->item = item;
}

void id_map_remove(struct id_map *map, pid_t id, const void *item)
{
	struct id_map_entry *entry = find(map, id);

	if (entry && entry->item == item) {
		HASH_DEL(map->entries, entry);
		free(entry);
	}
}

void id_map_clear(struct id_map *map)
{
	while (map->entries)
		id_map_remove(map, map->entries->id, map->entries->item);
}

void *id_map_oldest(const struct id_map *map)
{
	return map->entries ? map->entries->item : NULL;
}

size_t id_map_count(const struct id_map *map)
{
	return HASH_COUNT(map->entries);
}

void *id_map_advance(struct id_map *rest)
{
	const struct id_map_entry *entry = rest->entries;

	if (!entry)
		return NULL;
	rest->entries = entry->hh.next;
	return entry->item;
}
