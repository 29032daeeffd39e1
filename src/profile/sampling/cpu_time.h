/* The CPU time of what is sampled, by which to tell how much of it the samples could not see. */
#pragma once

#include "src/base/vector.h"
#include "src/model/sampling.h"
#include "src/os/task_acct.h"

struct cpu_time {
	uint64_t ns;
	struct mode_ticks ticks;
};

/* A process, or with a tid one thread of it. */
struct cpu_time_meter {
	pid_t pid, tid;
	bool has_children; /* It has been seen to start a process that belongs to the target. For the caller to set. */
	struct cpu_time last;
	struct cpu_time children; /* Of those that it has waited for, at the last reading. */
	uint64_t counted_children_ns; /* The part of that since `has_children`. */
};

/* Sums over all exposures. A child that was followed is in `own`, and after its exit in both the others. */
struct cpu_time_totals {
	struct cpu_time own, children, ended;
};

/* All of a newborn task's time counts; of another, only what follows. */
struct cpu_time_meter cpu_time_open(pid_t pid, pid_t tid, bool is_newborn);
/* Adds to `totals` what it has used since the last reading. Returns whether that was anything. */
bool cpu_time_read(struct cpu_time_meter *cpu_time, struct cpu_time_totals *totals);
void cpu_time_close(const struct cpu_time_meter *cpu_time, struct cpu_time_totals *totals);
/* Its CPU time so far, with that of the target's children that it has waited for. Without any, `totals` stays as it is.
 */
uint64_t cpu_time_so_far_ns(struct cpu_time_meter *cpu_time, struct cpu_time_totals *totals);
/* With the children that were too short to be followed. */
struct cpu_time cpu_time_total(const struct cpu_time_totals *totals);
/* The time for which these CPUs have worked since the boot. The list is sorted. */
uint64_t cpu_time_of_cpus_ns(const struct id_list *cpus);

/* Fills in the status's shares. The event was on for `covered_ns` of the time used. */
void cpu_time_set_coverage(struct cpu_time used, double covered_ns, const struct sampling *sampling,
                           struct sampling_status *status);
