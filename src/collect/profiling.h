/*
 * Applies a request for samples to the target: opens the sampler, and keeps it told of the threads and the budget. For
 * a profile that polls waits, it has those read, and hands each snapshot to the analyser.
 */
#pragma once

#include "src/collect/waiting.h"
#include "src/os/thread_priority.h"
#include "src/profile/analysis/wall_weights.h"
#include "src/profile/sampling/sampler.h"

struct profiling {
	struct thread_observer observer; /* Comes first, so that its callbacks can cast it to `struct profiling`. */
	struct process_table *table;
	struct waiting *waiting;
	struct sampler *sampler; /* NULL while nothing is sampled. */
	struct id_map group_threads; /* If the focus is a group: the group's threads that the sampler has. */
	bool samples_tasks; /* There is a sampler, and it is for tasks and not for whole CPUs. */
	uint64_t since_ns;
	struct analyser *analyser; /* NULL unless there is a profile that polls waits. */
	struct wall_bounds bounds;
	struct sampling_status status; /* Of such a profile, if it has no sampler. */
	struct thread_priority priority; /* The collector's, while it keeps system calls to the budget. */
};

void profiling_init(struct profiling *profiling, struct process_table *table, struct waiting *waiting);
/* Whether the request is met by sampling every CPU of the machine, and needs to know no task. */
bool profiling_takes_machine(const struct target *target, const struct sampling *sampling);
/* Begins a new profile. If a trial of the request fails, the old one goes on. `epoll_tag` is as in sampler.h. */
bool profiling_begin(struct profiling *profiling, const struct sampling *sampling, struct analyser *analyser,
                     uint64_t epoll_tag, struct error *err);
void profiling_end(struct profiling *profiling);
/* Publishes the profile, and adds its overhead to the budget. Call before overhead_budget_end_interval(). */
void profiling_end_interval(struct profiling *profiling, struct snapshot *snapshot,
                            const struct interval_totals *totals);
