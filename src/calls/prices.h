/* What a trigger's probes cost a thread at each hit and at each context switch. */
#pragma once

#include <pthread.h>

#include "src/perf/probes/probe_overhead.h"

/* What a thread pays for the interrupts and the cold caches of one opening and closing. */
#define PRICES_OPENING_NS 30000.0

enum {
	MOST_BREAKPOINTS = 16, /* That any CPU has. */
	MOST_SURVEYS = 5,
};

/* Other programs disturb a measurement of it, so one of the higher of several is taken. */
struct switch_price {
	uint64_t measured_ns[MOST_SURVEYS]; /* In rising order. */
	size_t count;
	double charged_ns; /* Since the last measurement began. */
};

/* Set the first two; the rest starts as zeros. */
struct prices {
	const struct call_request *request;
	const struct probe_overhead *floors; /* By method. */

	struct switch_price switches[MOST_BREAKPOINTS + 1]; /* By the number of breakpoints. */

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
