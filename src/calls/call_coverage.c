#include "src/calls/call_coverage.h"

#include <math.h>

/* The cost is an estimate, so a thread's own time is taken to be at least this share of its probed time. */
static const double min_own_share = 0.01;
static const double min_judged_ns = 50e6, min_judged_together_ns = 5e6;

void call_coverage_add(struct call_coverage *coverage, const struct probed_time *thread)
{
	/* A thread makes calls in proportion to its own work, and the probes' time is not that. */
	double own_ns = fmax(thread->probed_ns - thread->cost_ns, min_own_share * thread->probed_ns);
	double cpu_ns = fmax(thread->probed_ns + thread->missed_ns, thread->cost_ns);

	coverage->hits += (double)thread->hits;
	coverage->expected_hits += (double)thread->hits * (own_ns > 0 ? 1 + thread->missed_ns / own_ns : 1);
	coverage->own_ns += own_ns;
	coverage->missed_ns += thread->missed_ns;
	coverage->unprobed_ns += own_ns > 0 ? 0 : thread->missed_ns;
	if (cpu_ns >= min_judged_ns) {
		coverage->worst_share = fmax(coverage->worst_share, thread->cost_ns / cpu_ns);
	} else {
		coverage->brief_cost_ns += thread->cost_ns;
		coverage->brief_cpu_ns += cpu_ns;
	}
}

double call_coverage_share(const struct call_coverage *coverage)
{
	if (coverage->missed_ns == 0)
		return 1;
	if (coverage->hits == 0 || coverage->own_ns == 0)
		return coverage->own_ns / (coverage->own_ns + coverage->missed_ns);
	/* Threads that never had probes are taken to be like the others. */
	return coverage->hits / (coverage->expected_hits + coverage->unprobed_ns * coverage->hits / coverage->own_ns);
}

double call_coverage_cost_share(const struct call_coverage *coverage)
{
	return fmax(coverage->worst_share,
	            coverage->brief_cost_ns / fmax(coverage->brief_cpu_ns, min_judged_together_ns));
}
