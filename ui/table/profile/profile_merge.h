/*
 * Adds up the profiles that follow each other in a run or a recording, for a document that has room for only a few.
 * Profiles of the same event and the same tasks become one, in which functions are matched by name. Zeroed means empty.
 */
#pragma once

#include "src/base/key_map.h"
#include "src/model/profile.h"

enum {
	PROFILE_MERGE_KINDS = 4, /* Profiles of further events or tasks are left out. */
};

struct merged_profile {
	struct profile *profile; /* Retained. A sum's status spans the time from its first part to its last. */
	unsigned parts;
	double sampled_ns; /* The length of the parts, without the time between them. */
	struct key_map positions; /* Of the entries of all the sum's tables, by a hash of their content. */
};

struct profile_merge {
	struct profile *latest; /* Retained: the newest state of the present request; or NULL. */
	size_t count;
	struct merged_profile kinds[PROFILE_MERGE_KINDS];
	unsigned left_out;
};

/* Takes each profile as it is published. */
void profile_merge_take(struct profile_merge *merge, struct profile *profile);
/* Adds the last profile, and puts the kind that was sampled for longest first. It may be called again. */
void profile_merge_finish(struct profile_merge *merge);
void profile_merge_free(struct profile_merge *merge);

/* A sentence for the caller to free, which says that the profile is a sum; NULL if it has only one part. */
char *profile_merge_describe(const struct merged_profile *merged);
