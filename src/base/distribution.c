#include "src/base/distribution.h"

#include <stdlib.h>

#include "src/base/alloc.h"
#include "src/base/u64.h"

enum {
	BUCKET_BITS = 7,
	BUCKETS = 1 << BUCKET_BITS, /* Of an octave. */
};

struct bucket {
	uint64_t count, latest;
};

void distribution_add(struct distribution *distribution, uint64_t value)
{
	unsigned octave = value ? 64 - (unsigned)__builtin_clzll(value) : 0;

	if (!distribution->octaves[octave])
		distribution->octaves[octave] = alloc_zeroed(BUCKETS, sizeof(struct bucket));
	struct bucket *bucket = &distribution->octaves[octave][(value >> delta_u64(BUCKET_BITS + 1, octave)) % BUCKETS];

	*bucket = (struct bucket){ bucket->count + 1, value };
	distribution->counts[octave]++;
	distribution->min = distribution->count++ ? min_u64(distribution->min, value) : value;
	distribution->max = max_u64(distribution->max, value);
}

/* The least value that this many in a hundred do not exceed. */
static uint64_t percentile(const struct distribution *distribution, uint64_t percent)
{
	uint64_t rank = (distribution->count * percent + 99) / 100;
	unsigned octave = 0;

	for (; rank > distribution->counts[octave]; octave++)
		rank -= distribution->counts[octave];
	const struct bucket *bucket = distribution->octaves[octave];

	for (; rank > bucket->count; bucket++)
		rank -= bucket->count;
	return bucket->latest;
}

struct percentiles distribution_percentiles(const struct distribution *distribution)
{
	if (distribution->count == 0)
		return (struct percentiles){ 0 };
	return (struct percentiles){ distribution->min, percentile(distribution, 50), percentile(distribution, 99),
		                     distribution->max };
}

void distribution_free(struct distribution *distribution)
{
	for (unsigned octave = 0; octave < LOG2_BINS; octave++)
		free(distribution->octaves[octave]);
	*distribution = (struct distribution){ 0 };
}
