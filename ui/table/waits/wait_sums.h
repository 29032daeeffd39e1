/* Adds up each thread's wall time by wait over a run of snapshots. Zeroed means empty. */
#pragma once

#include "src/base/id_map.h"
#include "src/base/key_map.h"
#include "src/model/wall_time.h"
#include "ui/table/waits/run_samples.h"

enum {
	FEW_PROCESSES = 8 /* Up to so many are taken for one program, and more for a machine. */
};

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
	struct run_samples samples; /* Where it has run, if a profile tells. */
};

struct wait_sums {
	struct vector threads; /* Owned, in the order in which they were first seen. */
	struct key_map positions; /* By the serial of the thread, counted from 1. */
	struct id_map by_tid; /* The last thread that has had each id. */
	double wall_ns; /* The length of the intervals. */
	double end_time; /* The end of the latest, in Unix seconds. */
	unsigned most_processes; /* The most that any one interval had. */
	const char *refusal; /* A retained shared text: why some waits are hidden, and the remedy; or NULL. */
};

/* Adds the threads of `focus`, or with a serial of 0 all. Does nothing if the snapshot has no waits. */
void wait_sums_add(struct wait_sums *sums, const struct snapshot *snapshot, const struct task *focus);
/* Adds one thread's row alone, also without waits. Returns its sums; NULL if none of its time is known. */
struct thread_sums *wait_sums_add_thread(struct wait_sums *sums, const struct snapshot *snapshot,
                                         const struct row *process, const struct row *row);
/* A run_samples_visitor for a `struct wait_sums`. It ignores the samples of other threads. */
void wait_sums_add_sample(void *sums, pid_t tid, const struct run_sample *sample);
void wait_sums_drop_samples(struct wait_sums *sums);
void wait_sums_free(struct wait_sums *sums);
/* The thread with these ids that was seen last, or with a tid of 0 any thread of the process; or NULL. */
const struct thread_sums *wait_sums_find(const struct wait_sums *sums, pid_t pid, pid_t tid);
