/* What share of the calls the probes have seen, and what share of the time they have taken. Pure arithmetic. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* One thread's history with probes. The times are CPU time. */
struct probed_time {
	uint64_t hits;
	double probed_ns; /* While it had probes, with their cost. */
	double missed_ns; /* While the budget, or a suspension, kept them away. */
	double cost_ns;
};

/* The sum over threads. Zeroed means none. */
struct call_coverage {
	double hits, expected_hits; /* The latter with those of the threads' missed time. */
	double own_ns; /* Probed time without the probes' cost. */
	double missed_ns;
	double unprobed_ns; /* The part of that in threads which never had probes. */
	double worst_share; /* Of the cost in a thread's CPU time. */
	double brief_cost_ns, brief_cpu_ns; /* Threads that ran too little to be judged alone are judged together. */
};

void call_coverage_add(struct call_coverage *coverage, const struct probed_time *thread);
/* The share of the hits that were seen or, if there were none, of the CPU time that was probed. */
double call_coverage_share(const struct call_coverage *coverage);
/* The largest share of a thread's CPU time that the probes have taken. */
double call_coverage_cost_share(const struct call_coverage *coverage);
