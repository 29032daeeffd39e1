/*
 * For the report of a part of a recording, or of a folder: makes one profile of what the replayed profiles gain from
 * where the report begins. A flight recorder's profile begins anew with each segment and each run, which users need
 * not know.
 */
#pragma once

#include "src/model/profile_sum.h"
#include "src/model/source.h"

/* Set the first two members, and zero the rest. */
struct profile_joiner {
	bool joins_requests; /* Successive requests of the same kind become one. */
	bool wants_steps; /* If false, a profile is delivered only once it is complete, which is much quicker. */
	struct profile_sum *sum; /* Or NULL. */
	/* Retained, or NULL: the replayed profile as far as it has been added, and as far as it has come. */
	struct profile *added, *latest;
};

/* Call it with the profile as it stands where the report begins. */
void profile_joiner_begin(struct profile_joiner *joiner, struct profile *earlier);
/* These two append the updates that are due to `updates`. */
void profile_joiner_add(struct profile_joiner *joiner, struct profile *profile, struct vector *updates);
void profile_joiner_finish(struct profile_joiner *joiner, struct vector *updates);
void profile_joiner_free(struct profile_joiner *joiner);
