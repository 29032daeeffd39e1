/*
 * Sorts the profiles that follow each other in a run or a recording by their kind, for a document that has room for
 * only a few. Those of the same event, rate and tasks are added up. Zeroed means empty.
 */
#pragma once

#include "src/model/profile_sum.h"
#include "src/model/source.h"

enum {
	PROFILE_MERGE_KINDS = 4,
};

struct merged_profile {
	struct profile *profile; /* Retained: the first part, and once finished the sum of all. */
	double begin_time; /* In Unix seconds. With gaps, this is longer before the profile's end than its length. */
	unsigned parts;
	double sampled_ns; /* The length of the parts, without the time between them. */
	struct profile_sum *sum; /* Empty while there is only one part. */
};

struct profile_merge {
	struct profile *latest; /* Retained: the newest state of the present request; or NULL. */
	struct snapshot *last_snapshot; /* Retained; or NULL. */
	double first_time;
	ARRAY(struct time_gap) gaps; /* Between the snapshots so far, oldest first. */
	size_t count;
	struct merged_profile kinds[PROFILE_MERGE_KINDS];
	unsigned left_out; /* The profiles of further kinds, and those that came once their sum was full. */
};

/* A profile that stands alone. The result borrows it, and is not to be freed. */
struct merged_profile profile_merge_single(struct profile *profile);

/* Takes the profiles, and the snapshots for their gaps. */
void profile_merge_take(struct profile_merge *merge, const struct update *update);
/* Adds the last profile, and puts the kind that was sampled for longest first. It may be called again. */
void profile_merge_finish(struct profile_merge *merge);
void profile_merge_free(struct profile_merge *merge);

/* A sentence for the caller to free, if the profile covers only a part of its span; otherwise NULL. */
char *profile_merge_describe(const struct merged_profile *merged);
