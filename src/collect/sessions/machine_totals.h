/*
 * The row for the CPU time that the machine or a cgroup has used beyond all its processes' rows. That is the time of
 * short processes which no followed parent has reaped, as when the parent ignores SIGCHLD or is outside the cgroup.
 */
#pragma once

#include "src/collect/tasks/process_table.h"
#include "src/os/cpu_usage.h"

struct machine_totals {
	struct row_builder sheet;
	char *cgroup; /* Its folder; NULL for the machine. */
	struct cpu_usage before;
	double balance_ns; /* Below 0, how far the rows are ahead. */
};

/* NULL if the kernel keeps no total for just the target's processes. */
struct machine_totals *machine_totals_open(const struct target *target);
void machine_totals_close(struct machine_totals *remainder);
/* Drops what was measured so far. */
void machine_totals_restart(struct machine_totals *remainder);
/* Between exited_children_settle() and process_table_publish(). */
void machine_totals_publish(struct machine_totals *remainder, const struct process_table *roster,
                            struct snapshot *snapshot);
