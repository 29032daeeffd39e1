/*
 * Estimates the overhead that sampling has put on a process, from its context switches, samples and sideband records.
 * sample_overhead.h measures what one of each costs, and sample_budget.h acts on the estimate. Runs on the collector
 * thread.
 */
#pragma once

#include "src/profile/sampling/sampler_state.h"

/*
 * The CPU time and the estimated overhead of a process, or of `state->all_cpus`, since the last call. `limit` is the
 * budget, as a share of CPU time.
 */
struct sampling_usage sample_cost_take(struct sampler_state *state, struct sampled_process *process, double limit,
                                       uint64_t now_ns);
/* The overhead of the counted samples alone. */
double sample_cost_of_samples_ns(const struct sample_overhead *cost, const struct record_counts *counts);
