/* The profiles of the past, kept as what each one gained on the one before. Zeroed means empty. */
#pragma once

#include "src/base/vector.h"
#include "src/model/profile.h"

struct chronicle {
	struct vector steps; /* Oldest first. */
	struct vector profiles; /* Retained: the latest of each request, which has the tables for all its steps. */
	size_t bytes; /* Without the newest profile, which its reader holds anyway. */
};

/* The samples of one stretch of time. Free its gains. */
struct stretch {
	unsigned sampling_id; /* 0 if nothing was sampled then. */
	uint64_t length_ns;
	struct gains gains;
};

void chronicle_add(struct chronicle *chronicle, struct profile *profile);
/* Keeps what it takes to answer for this moment and all later ones. */
void chronicle_forget_before(struct chronicle *chronicle, uint64_t moment_ns);
void chronicle_clear(struct chronicle *chronicle);

/* The last profile that was published up to this moment, for the caller to release; or NULL. */
struct profile *chronicle_profile(const struct chronicle *chronicle, uint64_t moment_ns);
/* What the profiles gained that were published between the two moments; of the last request only. */
struct stretch chronicle_stretch(const struct chronicle *chronicle, uint64_t after_ns, uint64_t until_ns);
