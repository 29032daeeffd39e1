/*
 * Estimates what share of all calls the probes have seen, when they were in place only part of the time, and what share
 * of a thread's CPU time they have taken. Pure arithmetic.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* How one thread's CPU time divides into time with and without probes. */
struct probed_time {
	uint64_t hits;
	double probed_ns; /* The CPU time while the thread had probes, including their cost. */
	double missed_ns; /* The CPU time in gaps, when the budget or a suspension kept the probes away. */
	double cost_ns;
};

/* The sum of `struct probed_time` over threads. Starts as zeros. */
struct call_coverage {
	double hits, expected_hits; /* `expected_hits` adds an estimate for the missed time. */
	double own_ns; /* Probed time without the probes' cost. */
	double missed_ns;
	double unprobed_ns; /* The part of the missed time that is of threads which never had probes. */
	double worst_share; /* The largest share of a thread's CPU time that was the probes' cost. */
	/* The sums over threads that ran too briefly to have a share of their own. */
	double brief_cost_ns, brief_cpu_ns;
};

void call_coverage_add(struct call_coverage *coverage, const struct probed_time *thread);
/* The share of the hits that were seen or, if there were none, of the CPU time that was probed. */
double call_coverage_share(const struct call_coverage *coverage);
/* The largest share of a thread's CPU time that the probes have taken. */
double call_coverage_cost_share(const struct call_coverage *coverage);
