/*
 * A map from address ranges to pointers. Ranges do not overlap: a new one replaces what it covers. Zeroed means empty.
 */
#pragma once

#include <stddef.h>
#include <stdint.h>

struct range {
	uint64_t start, end;
	void *value; /* Not owned. The pieces of a range that was split share it. */
};

struct range_map {
	void *root;
	size_t count;
};

/* Does nothing with an empty range. */
void range_map_put(struct range_map *map, struct range range);
/* The range that covers the address, or NULL. Valid until the map next changes. */
const struct range *range_map_find(const struct range_map *map, uint64_t address);
/* Visits the ranges in rising order. `visit` must not change the map. */
void range_map_each(const struct range_map *map, void (*visit)(const struct range *range, void *context),
                    void *context);
void range_map_clear(struct range_map *map);
