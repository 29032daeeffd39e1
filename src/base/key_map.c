#include "src/base/key_map.h"

#include <stdlib.h>

#include "src/base/alloc.h"

/* The key's slot, or the empty one where it belongs. */
static size_t slot_of(const struct key_map *map, uint64_t key)
{
	const uint64_t golden_ratio = 0x9e3779b97f4a7c15;
	size_t slot = (size_t)((key ^ key >> 29) * golden_ratio >> 32) & (map->capacity - 1);

	while (map->values[slot] && map->keys[slot] != key)
		slot = (slot + 1) & (map->capacity - 1);
	return slot;
}

uint32_t key_map_find(const struct key_map *map, uint64_t key)
{
	return map->capacity ? map->values[slot_of(map, key)] : 0;
}

static void grow(struct key_map *map)
{
	struct key_map old = *map;
	size_t capacity = old.capacity ? 2 * old.capacity : 64;

	*map = (struct key_map){ alloc_zeroed(capacity, sizeof *map->keys), alloc_zeroed(capacity, sizeof *map->values),
		                 old.count, capacity };
	for (size_t i = 0; i < old.capacity; i++) {
		size_t slot = old.values[i] ? slot_of(map, old.keys[i]) : 0;

		if (old.values[i]) {
			map->keys[slot] = old.keys[i];
			map->values[slot] = old.values[i];
		}
	}
	key_map_free(&old);
}

uint32_t key_map_add(struct key_map *map, uint64_t key, size_t value)
{
	if (++map->count * 3 > map->capacity * 2)
		grow(map);
	size_t slot = slot_of(map, key);

	map->keys[slot] = key;
	return map->values[slot] = (uint32_t)value;
}

void key_map_free(struct key_map *map)
{
	free(map->keys);
	free(map->values);
	*map = (struct key_map){ 0 };
}
