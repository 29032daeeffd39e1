/* Joins a request for samples to the tasks or CPUs of a survey. The sampler is then the watch's. */
#pragma once

#include "src/collect/tasks/process_table.h"

/* A request that fails its trial changes nothing. `wake` is the upper half of the sampler's epoll data. */
bool profiling_begin(struct process_table *roster, const struct sampling *sampling, struct analyser *analyser,
                     uint64_t wake, struct error *err);
void profiling_end(struct context *watch);
/* In each snapshot, before its cost is summed. */
void profiling_end_interval(struct process_table *roster);
/* Tells of the interval's CPU time with all descendants, or 0, and of a child that the roster has missed. */
void profiling_learn_of_family(struct process_table *roster, uint64_t cpu_ns, bool missed_child);
/* Take all sampling events off the target, and put them back. The gap counts as time with sampling off. */
void profiling_suspend(struct process_table *roster);
void profiling_resume(struct process_table *roster);
