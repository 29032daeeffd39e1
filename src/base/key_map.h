/*
 * A compact hash table from 64-bit keys to 32-bit numbers above 0, for up to millions of entries. A slot takes 12
 * bytes, and nothing can be removed. Zeroed means empty.
 */
#pragma once

#include <stddef.h>
#include <stdint.h>

struct key_map {
	uint64_t *keys;
	uint32_t *values;
	size_t count, capacity;
};

/* The key's value, or 0 if the key is not in the map. */
uint32_t key_map_find(const struct key_map *map, uint64_t key);
/* Adds a key that is not in the map yet. Returns `value`. */
uint32_t key_map_add(struct key_map *map, uint64_t key, size_t value);
void key_map_free(struct key_map *map);

static inline uint64_t key_map_pair(uint32_t high, uint32_t low)
{
	return (uint64_t)high << 32 | low;
}
