/* The profiles of the past, kept as what each one gained on the one before. Zeroed means empty. */
#pragma once

#include "src/base/vector.h"
#include "src/model/profile.h"

struct profile_history {
	struct vector steps; /* Oldest first. */
	struct vector profiles; /* Retained: the latest of each request, which has the tables for all its steps. */
	size_t bytes; /* Without the newest profile, which its reader holds anyway. */
};

/* The samples of one stretch of time. Free its gains. */
struct profile_range {
	unsigned sampling_id; /* 0 if nothing was sampled then. */
	uint64_t length_ns;
	struct profile_delta delta;
};

void profile_history_add(struct profile_history *history, struct profile *profile);
/* Keeps what it takes to answer for this moment and all later ones. */
void profile_history_forget_before(struct profile_history *history, uint64_t moment_ns);
void profile_history_clear(struct profile_history *history);

/* The last profile that was published up to this moment, for the caller to release; or NULL. */
struct profile *profile_history_at(const struct profile_history *history, uint64_t moment_ns);
/* What the profiles gained that were published between the two moments; of the last request only. */
struct profile_range profile_history_range(const struct profile_history *history, uint64_t after_ns, uint64_t until_ns);
