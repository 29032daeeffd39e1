/* Adds up each thread's wall time by wait over a run of snapshots. Zeroed means empty. */
#pragma once

#include "src/base/key_map.h"
#include "src/model/wall_time.h"

struct wait_sum {
	struct wait *wait; /* Retained. */
	const char *object; /* A retained shared text, as in `struct wall_part`; or NULL. */
	double ns;
	uint64_t readings;
	bool is_estimate;
};

/* One thread; or, with ids of 0, all the threads of one name that came and went without a reading. */
struct thread_sums {
	struct row_key key;
	pid_t pid, tid;
	char name[TASK_NAME_SIZE], process_name[TASK_NAME_SIZE];
	double wall_ns;
	ARRAY(struct wait_sum) waits;
};

struct wait_sums {
	struct vector threads; /* Owned, in the order in which they were first seen. */
	struct key_map positions; /* By the serial of the thread, counted from 1. */
	double wall_ns; /* The length of the intervals. */
	double end_time; /* The end of the latest, in Unix seconds. */
	unsigned most_processes; /* The most that any one interval had. */
	const char *refusal; /* A retained shared text: why some waits are hidden, and the remedy; or NULL. */
};

/* Adds the threads of `focus`, or with a serial of 0 all. Does nothing if the snapshot has no waits. */
void wait_sums_add(struct wait_sums *sums, const struct snapshot *snapshot, const struct task *focus);
void wait_sums_free(struct wait_sums *sums);
/* The thread with these ids that was seen last, or with a tid of 0 any thread of the process; or NULL. */
const struct thread_sums *wait_sums_find(const struct wait_sums *sums, pid_t pid, pid_t tid);
