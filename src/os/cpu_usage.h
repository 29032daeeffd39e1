/* The CPU time of all the tasks of the machine, or of a cgroup, the exited ones included. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/*
 * Two running totals of the same CPU time. For the machine either can be too high, so cpu_usage_between() takes the one
 * that has grown less.
 */
struct cpu_usage {
	uint64_t in_tasks_ns; /* The time at which the scheduler's ticks found a task running. */
	uint64_t not_elsewhere_ns; /* The CPUs' time less that of idling, interrupts and the hypervisor. */
};

/* These read the totals, and leave `use` as it is on failure. */
bool cpu_usage_of_machine(struct cpu_usage *use);
bool cpu_usage_of_cgroup(const char *folder, struct cpu_usage *use);

uint64_t cpu_usage_between(const struct cpu_usage *before, const struct cpu_usage *after);
