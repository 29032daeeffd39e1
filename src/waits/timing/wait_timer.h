/*
 * Times the waits of threads by the scheduler's events, and decides which threads can afford that. A thread that is not
 * timed at the moment is for the caller to poll. It belongs to the thread that reads waits, except as noted.
 */
#pragma once

#include <pthread.h>

#include "src/waits/timing/place_namer.h"

/* What the hooks cost any thread of the machine at a context switch, even if it is not timed. */
#define HOOKS_SWITCH_COST_NS 90.0

/* A pause that grows each time that it is needed again soon. */
struct backoff {
	uint64_t until_ns, length_ns;
};

struct timed_thread {
	pid_t pid, tid;
	uint64_t serial; /* 0 for a newborn thread, until the caller knows of it too. */
	struct wait_timeline timeline;
	struct backoff pause; /* While its timeline is stopped. */
	bool has_exited;
	bool is_listed; /* In `to_poll`. */
	unsigned missed_cuts; /* For how many intervals in a row the caller has not asked for it. */
	uint64_t lead_ns; /* When it last blocked in a place whose culprit a poll can find. */
	uint64_t records, partial_records; /* Of its waits: all, and those among the last few that lack a name. */
	uint64_t recent_records; /* Of any kind, since the timer last had to shed load. */
	uint64_t cost_ns, known_cost_ns; /* In this interval, and as in its last record. */
	struct wait *cpu_wait; /* Retained: its wait for a CPU, without a culprit; or NULL. */
	uint64_t cpu_wait_ns; /* When that was made. */
};

/* To set one up, zero it, set the first two members and initialize the lock. */
struct wait_timer {
	const struct sched_source_ops *ops; /* NULL if there is no source. */
	struct wait_maker *maker;
	pthread_mutex_t lock; /* Guards changes of the next four members. */
	struct sched_source *source; /* NULL while nothing is to be timed. */
	bool is_attached, is_suspended;
	uint64_t detached_ns;

	bool is_refused, is_running;
	struct sched_policy policy;
	struct place_namer namer;
	struct id_map threads; /* A `struct timed_thread` for each tid. */
	ARRAY(uint64_t) to_poll; /* The serials of threads that have come to need polls. The caller empties it. */
	uint64_t due_ns, run_ns;
	uint64_t records; /* In the present run. */
	struct allowance allowance; /* For reading the records. */
	bool is_overloaded;
	double excess_ns; /* What the hooks have lately cost the busiest CPU beyond their share. */
	struct backoff pause; /* While the hooks are detached for that. */
};

/* Opens the source, if it can be had, or changes its policy. `target_cpus` is how many CPUs the target keeps busy. */
void wait_timer_open(struct wait_timer *timer, const struct sched_policy *policy, double target_cpus);
/* Forgets all threads. The timer can be opened again. */
void wait_timer_close(struct wait_timer *timer);
/* Any thread may call this. The hooks are out of the scheduler when it returns, and stay out until it is undone. */
void wait_timer_suspend(struct wait_timer *timer, bool is_suspended);

/* Reads the records and keeps to the budget. It is next due at `due_ns`, while there is a source. */
void wait_timer_run(struct wait_timer *timer);
/* Begins to time a thread if that is due. NULL unless it is being timed. Valid until wait_timer_sweep(). */
struct timed_thread *wait_timer_watch(struct wait_timer *timer, uint64_t serial, pid_t pid, pid_t tid);
/* Whether polls have anything to add. If not, the thread appears in `to_poll` once they have. */
bool wait_timer_needs_polls(struct timed_thread *thread);

/* These three end an interval. The first learns of all that has happened until now; false if it could not. */
bool wait_timer_catch_up(struct wait_timer *timer);
/* The thread, whose timeline the caller then cuts; NULL if it has not been timed. Makes no system call. */
struct timed_thread *wait_timer_claim(struct wait_timer *timer, uint64_t serial, pid_t pid, pid_t tid);
/* Forgets the threads that nobody claims. It does not block. */
void wait_timer_sweep(struct wait_timer *timer);
