/* What each function of a recording's profiles has used, in nanoseconds or events, and in which part of the recording.
 */
#pragma once

#include "ui/table/profile/hotspots.h"

enum {
	/* A recording is cut into this many parts at most. How much they differ shows how steady its load was. */
	RECORDING_PARTS = 20
};

struct function_sum {
	const struct profile *profile;
	uint32_t symbol, module; /* In that profile. The symbol is 0 for a row of a module. */
	double amount, samples;
	double parts[RECORDING_PARTS];
};

/* Set `query`; the rest starts as zeros. A function has a sum for each profile that it is in. */
struct function_sums {
	struct profile_query query;
	struct vector profiles; /* Retained: the last state of each. All have sampled the same as the first. */
	ARRAY(struct function_sum) rows;
	double length_ns; /* For how long the profiles were taken. */
	bool has_other_profiles; /* Some have sampled something else, and are left out. */

	struct profile *running; /* Retained: the latest state of the profile that is being read; or NULL. */
	struct key_map running_rows;
	bool has_news;
};

/* Whether the amounts of two profiles are of the same thing. */
bool function_sums_are_alike(const struct sampling *a, const struct sampling *b);
/* What turns a profile's weights into nanoseconds or events. */
double function_sums_factor(const struct profile *profile);

/* Takes the next state of a profile, which has come in the given part of the recording. */
void function_sums_take(struct function_sums *sums, struct profile *profile, size_t part);
/* Call before the first profile of a later part. */
void function_sums_end_part(struct function_sums *sums, size_t part);
/* Call after the last profile. The rows are valid from then on. */
void function_sums_finish(struct function_sums *sums, size_t part);
void function_sums_free(struct function_sums *sums);
