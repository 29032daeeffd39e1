/*
 * The tasks that are sampled without an event of their own: those that have inherited one, or, while the CPUs are
 * sampled, the processes that the target has started. They are known from their fork records, which is sooner than
 * discovery finds them in /proc. The table belongs to the collector thread. Zeroed means empty.
 */
#pragma once

#include <stdint.h>

#include "src/base/id_map.h"
#include "src/base/vector.h"

struct descendant {
	pid_t tid;
	/* The nearest ancestor that is a sampled process. Its budget pays for this task until the task has its own. */
	pid_t payer;
	struct sampled_process *owner; /* The process whose events it has inherited; NULL while the CPUs are sampled. */
	uint64_t forked_ns, exited_ns;
};

struct descendants {
	struct id_map by_tid;
	struct vector all;
	uint64_t swept_ns;
};

void descendants_free(struct descendants *descendants);
/* NULL if the task is unknown. A task that has exited stays for a while, since its last samples may still come. */
struct descendant *descendants_find(const struct descendants *descendants, pid_t tid);
/* Replaces any descendant with the same tid. */
void descendants_add(struct descendants *descendants, struct descendant descendant);
void descendants_remove(struct descendants *descendants, pid_t tid);
void descendants_remove_owned(struct descendants *descendants, const struct sampled_process *owner);
/* At most twice a second, forgets the tasks that have exited, and those that were forked before `oldest_ns`. */
void descendants_sweep(struct descendants *descendants, uint64_t oldest_ns);
