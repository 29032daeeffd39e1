/*
 * The threads whose waits are being read, and what their readings have added up to in the present interval. The
 * collector thread changes the list, and the thread that reads waits goes through it. Both hold `lock` for that, and
 * neither holds it while reading /proc.
 */
#pragma once

#include <pthread.h>

#include "src/model/snapshot.h"
#include "src/waits/thread_poll.h"
#include "src/waits/timing/timing_costs.h"
#include "src/waits/wait_weights.h"

/* How often a thread is read. Each pace has its own share of a CPU. */
enum pace {
	PACE_VARIED, /* For a thread in focus whose readings have differed lately, so that its shares need many. */
	PACE_STEADY, /* For one that keeps running and waiting alike, or waits for a lock whose holder may change. */
	PACE_IDLE, /* For any other thread in focus. */
	PACE_STALLED, /* For a thread outside the focus that is read closely because it is being held up. */
	PACE_GLANCE, /* For a thread outside the focus, from when it runs until it has been found blocked. */
	PACE_COUNT,
};

struct watched_thread {
	struct watched_thread *next; /* In the queue of a pace. */
	struct row_key key; /* The process's serial is 0 until a snapshot has had the thread. */
	pid_t pid, tid;
	bool is_close; /* It is in the focus of the request, or is stalled. */
	bool is_stalled;
	bool is_dropped; /* It has left `threads`, and the reading thread is to free it. */
	bool is_parked; /* It is in no queue, since polls have nothing to add. */
	bool is_dormant; /* If it is parked: its waits are not timed, so it is queued again once it has run. */
	bool is_timed; /* Its weights are the exact times of all its waits in the interval that is ending. */
	bool is_for_lock; /* The last reading found it waiting for a lock. */
	uint64_t ran_until_ns; /* It has not run since this moment, as far as the last snapshot tells. */
	uint64_t read_ns, blocked_ns; /* When it was last read, and last found blocked. */
	/* When it was last found in a wait that is not idle, and when it last waited much for a CPU. */
	uint64_t stalled_ns, starved_ns;
	struct wait_weights weights;
	double cost_ns; /* What timing waits has cost it in this interval. */

	/* Only the reading thread touches the rest. */
	struct thread_poll poll;
	uint64_t moved_ns; /* When a reading last found that it had run. */
	uint64_t last_hash, varied_ns; /* The last wait that it was found in, and when that was another than before. */
	struct schedstat counts; /* As last read in the search for its rivals. */
	uint64_t counts_read_ns;
};

struct watch_queue {
	struct watched_thread *first, *last;
	size_t count;
};

/* To set one up, zero it and initialize the lock. */
struct watch_list {
	pthread_mutex_t lock;
	struct id_map threads; /* By the lower bits of their serials. */
	struct watch_queue queues[PACE_COUNT]; /* They own the threads, but for parked ones and the one being read. */
	size_t unread; /* How many threads in focus have yet to get their first reading. */
	/* A few threads outside the focus are read closely while they are held up: by a lock, a disk or a rival. */
	bool watches_stalls;
	uint64_t interval_begin_ns;
	double target_cpus; /* How many CPUs the target kept busy in the last interval. */
	int hidden_errno; /* Why some thread in focus could not be read in full; or 0. */

	/* Only the collector thread touches the rest. */
	struct waits *waits; /* Retained: those of the last snapshot. */
	struct snapshot *last; /* Retained; or NULL. */
	ARRAY(uint64_t) ended; /* The serials of the threads that have ended in the last snapshot. */
	struct row_key swept; /* The threads up to this one have been given their first reading. */
	struct thread_waits *like; /* Retained: the waits that were last put, which the next thread may share. */
};

void watch_list_free(struct watch_list *list);

/* The caller holds the lock for the rest. */
void watch_queue_push(struct watch_queue *queue, struct watched_thread *thread);
struct watched_thread *watch_queue_pop(struct watch_queue *queue);
void watch_list_free_thread(struct watch_list *list, struct watched_thread *thread);
/* Queues the thread again if it is parked. Accepts NULL. */
void watch_list_unpark(struct watch_list *list, struct watched_thread *thread);

/* Takes a new request, or with an id of 0 none. No thread is in its focus yet. */
void watch_list_set_request(struct watch_list *list, const struct wait_request *request);
/* Puts a thread into the focus. `process` is its process's serial, or 0 if it has been in no snapshot yet. */
void watch_list_add_close(struct watch_list *list, const struct task *thread, uint64_t process);
/*
 * Gives the snapshot its waits, learns from its rows which threads have run or ended, and begins the next interval.
 * `cpu_ns` is the target's CPU time in it. Adds to `costs` each thread that timing has slowed.
 */
void watch_list_end_interval(struct watch_list *list, struct snapshot *snapshot, double cpu_ns,
                             struct timing_costs *costs);
