/* What is known of the locks that some programs build themselves, whose holders cannot be read. */
#pragma once

#include "src/model/wait.h"

struct known_lock {
	const char *function; /* On the stack of a thread that waits for it. */
	const char *cause; /* The function in which the head of its queue waits. */
	bool guards_flush; /* Its holder is writing to the disk. */
	const char *advice; /* A sentence. */
};

/* NULL for any other lock. */
const struct known_lock *known_locks_find(const struct wait *wait);
/* The frame of the lock's function; or NULL. */
const struct wait_frame *known_locks_frame(const struct wait *wait, const struct known_lock *lock);
