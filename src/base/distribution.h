/* A histogram that gives the percentiles of any number of values in bounded memory. Zeroed means empty. */
#pragma once

#include <stdint.h>

enum {
	LOG2_BINS = 65 /* Bin n counts the values that have n significant bits. */
};

/* Each field is one of the added values. p50 and p99 are within 0.8% of the truth, and exact below 256. */
struct percentiles {
	uint64_t min, p50, p99, max;
};

struct distribution {
	uint64_t count, min, max;
	uint64_t counts[LOG2_BINS];
	struct bucket *buckets[LOG2_BINS];
};

void distribution_add(struct distribution *distribution, uint64_t value);
/* Returns all zeros if the distribution is empty. */
struct percentiles distribution_percentiles(const struct distribution *distribution);
void distribution_free(struct distribution *distribution);
