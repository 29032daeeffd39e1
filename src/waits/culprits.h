/*
 * Finds the task that a wait is for, reads what that task is doing, and so on to the head of the chain. A chain of
 * locks that leads back into itself is a deadlock. A culprit need not belong to the target. It belongs to the thread
 * that reads waits.
 */
#pragma once

#include "src/waits/thread_poll.h"

/* Set `maker`, and zero the rest. */
struct culprits {
	struct wait_maker *maker;
	struct id_map threads; /* A `struct suspect` for each thread that has been a culprit lately. */
	struct id_map namespaces; /* A `struct inner_ids` for each process that has had a lead. */
	uint64_t cleared_ns;
};

void culprits_close(struct culprits *culprits);
/* Forgets what may have gone out of date, such as the names of threads. Call it between readings. */
void culprits_trim(struct culprits *culprits);

/* The wait that a poll has just found its thread in, with its chain of culprits, for the caller to release. */
struct wait *culprits_follow(struct culprits *culprits, struct thread_poll *poll);
