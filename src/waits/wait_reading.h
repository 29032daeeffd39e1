/* One look at a watched thread, and what it adds to the thread's weights. Only the thread that reads waits uses it. */
#pragma once

#include "src/waits/cpu_rivals.h"
#include "src/waits/culprits.h"
#include "src/waits/timing/wait_timer.h"
#include "src/waits/watch_list.h"

/* The caller sets `time_ns` and `timed`. */
struct wait_reading {
	uint64_t time_ns; /* When it began. Naming a stack can take long after that. */
	enum poll_result result;
	struct wait *wait; /* Retained; NULL unless it is blocked. */
	struct wait_share rivals[MAX_RIVALS]; /* Their waits are retained. */
	size_t rival_count;
	double cpu_wait_ns; /* The time that `rivals` divide. */
	uint64_t timeslices; /* How many it has had since its rivals were last sought. */
	struct timed_thread *timed; /* NULL unless its waits are being timed. */
};

/* Reads the thread, without the list's lock. It may block on the target. */
void wait_reading_take(struct wait_reading *reading, struct watched_thread *thread, struct culprits *culprits,
                       struct cpu_rivals *rivals);
/* Adds the reading to the thread's weights or timeline, under the list's lock, and releases the reading's waits. */
void wait_reading_add(struct wait_reading *reading, struct watched_thread *thread, struct watch_list *list);
