/* The part of planning that is particular to top-down analysis: its set for one plan, and its events. */
#pragma once

#include "events/plan/resolver.h"
#include "events/sets/set.h"

/*
 * Makes the set "topdown" as the resolver can have it: for this CPU, for calls, or as it was recorded. On failure the
 * set has no metrics. The caller frees the set.
 */
bool topdown_plan_make_set(const struct resolver *resolver, struct set *set, struct error *why);

bool topdown_plan_knows_cpu(const struct resolver *resolver);

/* An event of top-down analysis, as each type of core that has it encodes it. */
struct topdown_encodings {
	struct encoding items[EVENT_PART_LIMIT];
	size_t count;
	bool is_of_one_core_type; /* See `other_cores` in `struct event`. */
};

/*
 * Encodes an event that the formulas use. When sampling, it also takes a share's name, for the event that shows where
 * the share arises.
 */
enum encode_result topdown_plan_encode(const struct resolver *resolver, const char *name, enum resolve_purpose purpose,
                                       struct topdown_encodings *encodings, struct error *err);
