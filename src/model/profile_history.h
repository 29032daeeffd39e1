/*
 * The profiles that were published in the past, so that the screen can rewind to one, or show a range of time. Only the
 * latest profile of each sampling request is kept whole; the earlier ones are kept as deltas. A history belongs to one
 * thread. Zeroed means empty.
 */
#pragma once

#include "src/base/vector.h"
#include "src/model/profile.h"

struct profile_history {
	struct vector steps; /* A delta for each published profile, oldest first. */
	/* A reference to the latest profile of each request, whose tables serve all its steps. */
	struct vector profiles;
	size_t bytes; /* The memory used, without the newest profile, which the owner holds anyway. */
};

/* The weight that each stack has gained in a range of time. A stack may be listed often. The caller frees the items. */
struct profile_range {
	unsigned sampling_id; /* 0 if nothing was sampled in the range. */
	uint64_t length_ns;
	struct profile_delta delta;
};

void profile_history_add(struct profile_history *history, struct profile *profile);
/* Drops the steps that are not needed for this moment or a later one. */
void profile_history_forget_before(struct profile_history *history, uint64_t moment_ns);
void profile_history_clear(struct profile_history *history);

/* When the newest profile was published; 0 if there is none. */
uint64_t profile_history_end_ns(const struct profile_history *history);
/* The last profile that was published up to this moment, for the caller to release; or NULL. */
struct profile *profile_history_at(const struct profile_history *history, uint64_t moment_ns);
/*
 * The deltas of the profiles that were published between the two moments. If several requests fall in the range, only
 * the last counts.
 */
struct profile_range profile_history_range(const struct profile_history *history, uint64_t after_ns, uint64_t until_ns);
