#include "src/base/distribution.h"

#include <stdlib.h>

#include "src/base/alloc.h"
#include "src/base/u64.h"

enum {
	BUCKET_BITS = 7,
	BUCKETS = 1 << BUCKET_BITS, /* Each bin is divided into this many. */
};

struct bucket {
	uint64_t count, latest; /* The latest value stands for all that are in the bucket. */
};

void distribution_add(struct distribution *distribution, uint64_t value)
{
	unsigned bin = value ? 64 - (unsigned)__builtin_clzll(value) : 0;

	if (!distribution->buckets[bin])
		distribution->buckets[bin] = alloc_zeroed(BUCKETS, sizeof(struct bucket));
	struct bucket *bucket = &distribution->buckets[bin][(value >> delta_u64(BUCKET_BITS + 1, bin)) % BUCKETS];

	*bucket = (struct bucket){ bucket->count + 1, value };
	distribution->counts[bin]++;
	distribution->min = distribution->count++ ? min_u64(distribution->min, value) : value;
	distribution->max = max_u64(distribution->max, value);
}

/* The least value that `percent` in a hundred of the values do not exceed. */
static uint64_t percentile(const struct distribution *distribution, uint64_t percent)
{
	uint64_t rank = (distribution->count * percent + 99) / 100;
	unsigned bin = 0;

	for (; rank > distribution->counts[bin]; bin++)
		rank -= distribution->counts[bin];
	const struct bucket *bucket = distribution->buckets[bin];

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
	for (unsigned bin = 0; bin < LOG2_BINS; bin++)
		free(distribution->buckets[bin]);
	*distribution = (struct distribution){ 0 };
}
