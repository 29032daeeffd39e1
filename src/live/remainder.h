/*
 * The row for the CPU time that the machine or a cgroup has used beyond all its processes' rows. That is the time of
 * short processes which no followed parent has reaped, as when the parent ignores SIGCHLD or is outside the cgroup.
 */
#pragma once

#include "src/kernel/cpu_use.h"
#include "src/live/roster.h"

struct remainder {
	struct sheet sheet;
	char *cgroup; /* Its folder; NULL for the machine. */
	struct cpu_use before;
	double balance_ns; /* Below 0, how far the rows are ahead. */
};

/* NULL if the kernel keeps no total for just the target's processes. */
struct remainder *remainder_open(const struct target *target);
void remainder_close(struct remainder *remainder);
/* Drops what was measured so far. */
void remainder_restart(struct remainder *remainder);
/* Between exited_children_settle() and roster_publish(). */
void remainder_publish(struct remainder *remainder, const struct roster *roster, struct snapshot *snapshot);
