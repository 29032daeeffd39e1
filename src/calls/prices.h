/* What a trigger's probes cost a thread at each hit and at each context switch. */
#pragma once

#include <pthread.h>

#include "src/kernel/floor.h"

/* What a thread pays for the interrupts and the cold caches of one opening and closing. */
#define PRICES_OPENING_NS 15000.0

/* Set the first two; the rest starts as zeros. */
struct prices {
	const struct trigger *trigger;
	const struct floor *floors; /* By method. */

	uint64_t switch_ns[PROBE_LIMIT + 1]; /* By the number of breakpoints; 0 until it has been measured. */
	double guessed_ns; /* How much has been charged at a guessed price. */

	/* A thread of its own measures one of those: */
	pthread_t surveyor;
	bool has_surveyor;
	size_t surveyed_breakpoints;
	uint64_t surveyed_ns;
};

double prices_of_hits(const struct prices *prices, enum probe_method method, uint64_t hits);
/* Goes by a guess at first, and has the price measured once it matters. */
double prices_of_switches(struct prices *prices, size_t breakpoints, uint64_t switches);
/* For a new thread's copies of this many events, and for their end. */
double prices_of_inheriting(size_t events);
void prices_free(struct prices *prices);
