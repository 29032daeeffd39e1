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

/* Like hash_u64(), but good enough for the hash to stand for the values, even if those are such hashes themselves. */
static inline uint64_t mix_u64(uint64_t hash, uint64_t value)
{
	const uint64_t multiplier = UINT64_C(0x9e3779b97f4a7c15);

	hash = (hash_u64(hash, value) + 1) * multiplier;
	hash = (hash ^ hash >> 32) * multiplier;
	return hash ^ hash >> 29;
}
