/* Applies a request for samples to the target: opens the sampler, and keeps it told of the threads and the budget. */
#pragma once

#include "src/collect/tasks/process_table.h"
#include "src/profile/sampling/sampler.h"

struct profiling {
	struct thread_observer observer; /* Comes first, so that its callbacks can cast it to `struct profiling`. */
	struct process_table *table;
	struct sampler *sampler; /* NULL while nothing is sampled. */
	struct id_map group_threads; /* If the focus is a group: the group's threads that the sampler has. */
	bool samples_tasks; /* There is a sampler, and it is for tasks and not for whole CPUs. */
	uint64_t since_ns;
};

void profiling_init(struct profiling *profiling, struct process_table *table);
/* Begins a new profile. If a trial of the request fails, the old one goes on. `epoll_tag` is as in sampler.h. */
bool profiling_begin(struct profiling *profiling, const struct sampling *sampling, struct analyser *analyser,
                     uint64_t epoll_tag, struct error *err);
void profiling_end(struct profiling *profiling);
/* Publishes the profile, and adds its overhead to the budget. Call before overhead_budget_end_interval(). */
void profiling_end_interval(struct profiling *profiling, const struct interval_totals *totals);
