/* Arithmetic on unsigned 64-bit numbers: counts, sizes and nanoseconds. */
#pragma once

#include <stdint.h>

static inline uint64_t min_u64(uint64_t a, uint64_t b)
{
	return a < b ? a : b;
}

static inline uint64_t max_u64(uint64_t a, uint64_t b)
{
	return a > b ? a : b;
}

/* How much a counter or a clock has grown: after - before, or 0 if it has gone back. */
static inline uint64_t delta_u64(uint64_t before, uint64_t after)
{
	return after > before ? after - before : 0;
}

/* Adds a value to a running hash, for telling whether something has changed. An attacker could make collisions. */
static inline uint64_t hash_u64(uint64_t hash, uint64_t value)
{
	return hash * UINT64_C(1099511628211) + value;
}
