/* Ranges of addresses that do not overlap: a new one replaces what it covers. Zeroed means empty. */
#pragma once

#include <stddef.h>
#include <stdint.h>

struct range {
	uint64_t start, end;
	void *value; /* Not owned. The pieces of a range that was split share it. */
};

struct ranges {
	void *root;
	size_t count;
};

/* Does nothing with an empty range. */
void ranges_put(struct ranges *ranges, struct range range);
/* NULL if none covers the address. Valid until the next change. */
const struct range *ranges_find(const struct ranges *ranges, uint64_t address);
/* In rising order. `visit` must not change these ranges. */
void ranges_each(const struct ranges *ranges, void (*visit)(const struct range *range, void *context), void *context);
void ranges_clear(struct ranges *ranges);
