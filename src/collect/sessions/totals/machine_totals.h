/*
 * The "(unattributed)" row of the whole machine or a cgroup: the CPU time that it has used beyond all its processes'
 * rows. That is the time of short processes which no parent with a row has reaped, as when the parent ignores SIGCHLD
 * or is outside the cgroup.
 */
#pragma once

#include "src/collect/tasks/process_table.h"
#include "src/os/cpu_usage.h"

struct machine_totals {
	struct row_builder unattributed;
	char *cgroup; /* The cgroup's folder; NULL for the machine. */
	struct cpu_usage before;
	double balance_ns; /* The CPU time beyond that of the processes' rows which has not been shown yet. */
};

/* NULL if the kernel keeps no total for just the target's processes. */
struct machine_totals *machine_totals_open(const struct target *target);
/* Accepts NULL. */
void machine_totals_close(struct machine_totals *totals);
/* Drops what was measured so far. */
void machine_totals_restart(struct machine_totals *totals);
/* Adds the row to the snapshot. Call after exited_children_settle(), and before the processes' rows are published. */
void machine_totals_publish(struct machine_totals *totals, const struct process_table *table,
                            struct snapshot *snapshot);
