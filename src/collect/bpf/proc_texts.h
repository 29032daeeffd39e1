/*
 * Reads the texts that only /proc has: command lines, the paths of cgroups, and the long names of kernel threads. That
 * takes many times as long as reading a thread's figures, so it is done mainly when the BPF programs report a change.
 */
#pragma once

#include "src/collect/bpf/task_updates.h"

/* A set of cgroups, as in `struct process_identity`, with the path that /proc has given for a process in it. */
struct known_cgroup {
	uint64_t cgroups;
	const char *path; /* A retained shared text. */
	uint32_t epoch; /* When the path was read. */
};

/* Zeroed at first. */
struct proc_texts {
	ARRAY(struct known_cgroup) known; /* For processes that were gone before they could be read. */
};

/* Brings the texts of these processes up to date. */
void proc_texts_update(struct proc_texts *texts, struct process_table *table, const struct vector *processes,
                       uint32_t epoch);
void proc_texts_free(struct proc_texts *texts);
