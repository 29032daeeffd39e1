/*
 * Tells which process had an id in some interval of one file, and which process was its parent. It is made from the
 * rows in `tasks`: a process has one when it is first listed, and another whenever its names change.
 */
#pragma once

#include "src/base/key_map.h"
#include "src/store/schema.h"

/* One of those rows. It holds from its interval until the next row with that process id. */
struct indexed_process {
	uint64_t interval, serial;
	pid_t pid;
	pid_t ppid; /* Only in a process's first entry, since an orphan gets another parent. Otherwise 0. */
	uint32_t earlier; /* The position of the entry before it with this process id, from 1; or 0. */
};

/* Zeroed means empty. */
struct process_index {
	ARRAY(struct indexed_process) entries;
	struct key_map by_pid; /* The position of a process id in `latest`, from 1. */
	ARRAY(uint32_t) latest; /* The position of each process id's last entry, from 1. */
};

void process_index_free(struct process_index *index);
/* The rows of one process id must come in the order of time. Pointers to entries are invalid afterwards. */
void process_index_add(struct process_index *index, const struct task_row *row);

/* The entry that holds in this interval; before the id's first, that one. NULL for an unknown id. */
const struct indexed_process *process_index_find(const struct process_index *index, pid_t pid, uint64_t interval);
/* The entry before this one with the same process id, which may be of another process; or NULL. */
const struct indexed_process *process_index_earlier(const struct process_index *index,
                                                    const struct indexed_process *entry);
/* For a process's first entry: its parent's entry at that time. NULL if the file did not list the parent. */
const struct indexed_process *process_index_parent(const struct process_index *index,
                                                   const struct indexed_process *entry);
