/*
 * Annotates the hottest functions of a profile unasked, so that a recording has their code. Each is annotated when it
 * has become hot, as far as an allowance of bytes per hour goes. It belongs to the analyser thread. Zeroed means new.
 */
#pragma once

#include "src/model/annotation.h"
#include "src/profile/analysis/symbolizer.h"

struct hot_function {
	uint32_t symbol;
	struct annotation *kept; /* Retained: what the recording has; or NULL. */
	double bytes; /* What its annotation takes, if that is known; INFINITY if it is never to have one. */
};

struct hot_code {
	ARRAY(struct hot_function) functions; /* Of the present profile. */
	uint64_t ranked_ns, ranked_samples; /* The profile's end and its samples, when it was last looked at. */
	double spent_bytes; /* It outlasts the profile, and falls as time goes by. */
	uint64_t spent_ns;
};

/*
 * Call after each publication of the profile. Adds the annotations that are due to `due`, for the caller to release.
 */
void hot_code_take_due(struct hot_code *hot, const struct symbolizer *symbolizer, struct vector *due);
/* Notes an annotation that the front end has asked for, and that is recorded anyway. */
void hot_code_note(struct hot_code *hot, struct annotation *annotation);
/* Call before the next profile begins, and at the end. */
void hot_code_end_profile(struct hot_code *hot);
