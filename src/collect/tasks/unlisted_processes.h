/*
 * Processes that have no row, but that a process of the target may reap. When it does, the kernel adds their CPU time
 * to the parent's figures for its children, and that time must not be taken for that of unseen short-lived children.
 * Zeroed means empty.
 */
#pragma once

#include "src/base/id_map.h"
#include "src/base/vector.h"
#include "src/os/task_acct.h"

enum unlisted_kind {
	UNLISTED_EXITED, /* It had a row, and has exited. */
	UNLISTED_OUTSIDER, /* It is not part of the target, and what it has used is not known. */
	UNLISTED_EARLIER_CHILD, /* A child from before the run, until the first interval ends. Then it is an outsider.
	                         */
};

struct unlisted_process {
	enum unlisted_kind kind;
	pid_t pid;
	pid_t ancestor; /* Its parent, or a more distant ancestor once the parent has exited. */
	uint64_t start_ticks;
	/*
	 * Amounts that include its own reaped children. `least` is the least that its reaper will gain from it. `shown`
	 * is the part that rows have shown, or that is from before the run.
	 */
	struct task_acct least, shown;
	unsigned intervals_since_reaped;
};

struct unlisted_processes {
	struct vector processes; /* Owned. */
	struct id_map by_id;
	uint64_t outsiders_due_ns; /* When to check next whether the outsiders still live. */
};

/* Adds a copy, which replaces any earlier owner of the id in `by_id`. */
void unlisted_processes_add(struct unlisted_processes *unlisted, const struct unlisted_process *process);
/* Marks a process as forgotten by a pid of 0. It stays in `processes` until unlisted_processes_sweep(), so loops can go
 * on. */
void unlisted_processes_forget(struct unlisted_processes *unlisted, struct unlisted_process *process);
void unlisted_processes_sweep(struct unlisted_processes *unlisted);
void unlisted_processes_free(struct unlisted_processes *unlisted);
