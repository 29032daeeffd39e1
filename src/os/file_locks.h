/* The kernel's table of file locks, /proc/locks, which any user may read. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

/* A request for a lock that is blocked, and the lock that is in its way. */
struct lock_conflict {
	uint64_t inode;
	/*
	 * The process that took the lock; 0 if the kernel does not say. A lock that belongs to an open file, as flock's
	 * does, may since have passed to another process.
	 */
	pid_t taker;
};

/* The table's text, for the caller to free; or NULL. The kernel can make this sleep for some milliseconds. */
char *file_locks_read(void);
/* Finds a blocked request of a process, for this inode or with 0 for any. False if there is none. */
bool file_locks_find_conflict(const char *table, pid_t waiter, uint64_t inode, struct lock_conflict *conflict);
