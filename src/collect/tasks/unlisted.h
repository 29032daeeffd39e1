/*
 * The processes that have no row, and whose figures must not be taken for those of short-lived children when their
 * parent reaps them: followed ones that have exited, and those outside the target. Zeroed means empty.
 */
#pragma once

#include "src/base/id_map.h"
#include "src/base/vector.h"
#include "src/os/task_acct.h"

struct unlisted_process {
	pid_t pid;
	pid_t ancestor; /* Its parent, or a later ancestor once that has exited. */
	uint64_t start_ticks;
	bool was_followed; /* Otherwise nothing is known of what it used. */
	/* With its own reaped children: the least that the kernel has for it, and what rows have shown of it. */
	struct task_acct least, shown;
	unsigned intervals_since_reaped;
};

struct unlisted {
	struct vector processes; /* Owned. */
	struct id_map by_id;
};

/* Takes a copy. It replaces any earlier owner of the id in `by_id`. */
void unlisted_add(struct unlisted *unlisted, const struct unlisted_process *process);
/* Sets its pid to 0. It stays in `processes`, so that a loop over those can go on, until unlisted_sweep(). */
void unlisted_forget(struct unlisted *unlisted, struct unlisted_process *process);
void unlisted_sweep(struct unlisted *unlisted);
void unlisted_free(struct unlisted *unlisted);
