#include "src/waits/wait_poller.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "src/base/alloc.h"
#include "src/base/clock.h"
#include "src/base/u64.h"
#include "src/waits/cpu_rivals.h"
#include "src/waits/culprits.h"
#include "src/waits/watch_list.h"

enum {
	MAX_KEPT_OPEN = 200 /* In a queue longer than this, no thread keeps its files open. */
};

static const struct pace_limits {
	double share; /* Of one CPU. */
	uint64_t least_gap_ns; /* The mean time between two rounds, if the share allows that many. */
	uint64_t longest_round_ns;
} limits[PACE_COUNT] = {
	[PACE_VARIED] = { 0.01, 4 * NS_PER_MS, 2 * NS_PER_MS },
	[PACE_STEADY] = { 0.003, 20 * NS_PER_MS, NS_PER_MS },
	[PACE_IDLE] = { 0.003, 50 * NS_PER_MS, NS_PER_MS },
	[PACE_GLANCE] = { 0.0002, 250 * NS_PER_MS, 150 * NS_PER_US },
};

/* Glances may also take this share of the CPU time that the target uses, and this much once at the start. */
static const double glance_share_of_target = 0.001;
static const uint64_t first_glances_ns = 20 * NS_PER_MS;
/* A reading that takes longer has loaded a binary, which happens once, or searched, which has its own allowance. */
static const uint64_t dearest_reading_ns = 150 * NS_PER_US;
static const uint64_t active_for_ns = 3 * NS_PER_SECOND;
/* A thread's rivals are sought this often, if it has waited for a CPU for at least this share of the time. */
static const uint64_t rivals_period_ns = 100 * NS_PER_MS;
static const double least_cpu_wait = 0.05;
static const uint64_t join_timeout_ns = 2 * NS_PER_SECOND;

struct wait_poller {
	struct watch_list list;
	pthread_cond_t has_news;
	pthread_t thread;
	bool is_quitting; /* Guarded by the list's lock, like the next two. */
	uint64_t due_ns[PACE_COUNT];
	uint64_t sleeps_until_ns;

	/* Only the polling thread touches the rest. */
	struct wait_maker maker;
	struct culprits culprits;
	struct cpu_rivals rivals;
	uint64_t cpu_ns; /* Its own CPU time up to the last reading. */
	uint64_t free_glances_ns;
	unsigned short seed[3];
};

/* What one look at a thread has found. */
struct reading {
	enum poll_result result;
	struct wait *wait; /* Retained; NULL unless it is blocked. */
	struct wait_share rivals[MAX_RIVALS]; /* Their waits are retained. */
	size_t rival_count;
	double cpu_wait_ns; /* The time that `rivals` divide. */
};

static void seek_rivals(struct wait_poller *poller, struct watched_thread *thread, struct reading *reading)
{
	uint64_t passed_ns = clock_now() - thread->cpu_wait_read_ns;
	struct schedstat now;

	if (passed_ns < rivals_period_ns || !thread_poll_read_schedstat(&thread->poll, &now))
		return;
	reading->cpu_wait_ns = thread->cpu_wait_read_ns ? (double)delta_u64(thread->cpu_wait_ns, now.wait_ns) : 0;
	thread->cpu_wait_ns = now.wait_ns;
	thread->cpu_wait_read_ns += passed_ns;
	if (reading->cpu_wait_ns >= least_cpu_wait * (double)passed_ns)
		reading->rival_count =
			cpu_rivals_find(&poller->rivals, thread->poll.pid, thread->poll.tid,
		                        fmin(reading->cpu_wait_ns / (double)passed_ns, 1), reading->rivals);
}

/* Runs without the lock. */
static void read_thread(struct wait_poller *poller, struct watched_thread *thread, struct reading *reading)
{
	struct thread_poll *poll = &thread->poll;
	struct schedstat before = poll->seen;
	bool was_read = poll->wait;

	reading->result = thread_poll_read(poll, &poller->maker);
	if (reading->result == POLL_BLOCKED)
		reading->wait = culprits_follow(&poller->culprits, poll);
	if (reading->result == POLL_RUNNING || (was_read && before.timeslices != poll->seen.timeslices))
		thread->moved_ns = clock_now();
	/* The kernel tells how long a thread runs, and who holds a lock is not worth so many readings. */
	if (reading->wait && thread->last_hash && thread->last_hash != poll->wait->hash)
		thread->varied_ns = clock_now();
	thread->last_hash = reading->wait ? poll->wait->hash : thread->last_hash;
	if (poll->is_close && thread->moved_ns > thread->cpu_wait_read_ns)
		seek_rivals(poller, thread, reading);
}

/* A reading stands for the time since the one before, which was chosen without regard to what it would find. */
static void add_reading(struct watch_list *list, struct watched_thread *thread, struct reading *reading)
{
	uint64_t now_ns = clock_now();

	if (reading->wait) {
		wait_tally_add(&thread->tally, reading->wait,
		               (double)(1 + delta_u64(max_u64(thread->read_ns, list->interval_begin_ns), now_ns)));
		thread->blocked_ns = now_ns;
	}
	thread->is_for_lock = reading->wait && reading->wait->kind == WAIT_LOCK;
	thread->read_ns = now_ns;
	wait_release(reading->wait);
	for (const struct wait_share *rival = reading->rivals; rival < reading->rivals + reading->rival_count;
	     rival++) {
		wait_tally_add(&thread->tally, rival->wait, reading->cpu_wait_ns * rival->share);
		wait_release(rival->wait);
	}
	if (thread->is_close && thread->poll.hidden_errno)
		list->hidden_errno = thread->poll.hidden_errno;
}

static enum pace pace_of(const struct watched_thread *thread)
{
	if (!thread->is_close)
		return PACE_GLANCE;
	if (thread->varied_ns && thread->read_ns < thread->varied_ns + active_for_ns)
		return PACE_VARIED;
	return thread->is_for_lock || (thread->moved_ns && thread->read_ns < thread->moved_ns + active_for_ns)
	               ? PACE_STEADY
	               : PACE_IDLE;
}

/* Reads the next thread of a queue, and puts it at the end of the one that it belongs in now. */
static void take_turn(struct wait_poller *poller, enum pace pace)
{
	struct watch_list *list = &poller->list;
	struct watched_thread *thread = watch_queue_pop(&list->queues[pace]);
	struct reading reading = { .result = POLL_GONE };

	if (thread->is_dropped) {
		watch_list_free_thread(thread);
		return;
	}
	if (thread->poll.tid != thread->tid) {
		thread_poll_reset(&thread->poll);
		thread->poll.tid = thread->tid;
	}
	thread->poll.keeps_files = pace <= PACE_STEADY && thread->read_ns && list->queues[pace].count < MAX_KEPT_OPEN;
	pthread_mutex_unlock(&list->lock);
	read_thread(poller, thread, &reading);
	if (!thread->poll.keeps_files)
		thread_poll_close_files(&thread->poll);
	pthread_mutex_lock(&list->lock);
	add_reading(list, thread, &reading);
	watch_queue_push(&list->queues[pace_of(thread)], thread);
}

/* The CPU time since the last call, as far as it counts against a pace's share. */
static uint64_t take_cost(struct wait_poller *poller)
{
	uint64_t before_ns = poller->cpu_ns;

	poller->cpu_ns = clock_read(CLOCK_THREAD_CPUTIME_ID);
	return min_u64(poller->cpu_ns - before_ns, dearest_reading_ns);
}

/* A thread's first reading in focus is free, so that all of a large target is known soon. */
static uint64_t charge(struct wait_poller *poller, enum pace pace, bool is_first)
{
	uint64_t cost_ns = take_cost(poller);

	if (pace != PACE_GLANCE)
		return is_first ? 0 : cost_ns;
	uint64_t free_ns = min_u64(cost_ns, poller->free_glances_ns);

	poller->free_glances_ns -= free_ns;
	return cost_ns - free_ns;
}

/* Reads the threads of a pace once each, as far as the round's time goes, and sets when the next round is due. */
static void run_round(struct wait_poller *poller, enum pace pace)
{
	const struct watch_queue *queue = &poller->list.queues[pace];
	const struct pace_limits *limit = &limits[pace];
	double share = limit->share + (pace == PACE_GLANCE ? glance_share_of_target * poller->list.target_cpus : 0);
	double longest_ns = (double)limit->longest_round_ns * share / limit->share;
	double cost_ns = 0;

	for (size_t left = queue->count; left > 0 && cost_ns < longest_ns && !poller->is_quitting; left--) {
		bool is_first = !queue->first->read_ns;

		take_turn(poller, pace);
		cost_ns += (double)charge(poller, pace, is_first);
	}
	/* Without the jitter, the readings could keep step with a timer of the target. */
	poller->due_ns[pace] = clock_now() + (uint64_t)(fmax(cost_ns / share, (double)limit->least_gap_ns) *
	                                                (0.5 + erand48(poller->seed)));
}

/* The pace whose round is due first; PACE_COUNT if no thread is watched. */
static enum pace next_pace(const struct wait_poller *poller)
{
	enum pace next = PACE_COUNT;

	for (enum pace pace = 0; pace < PACE_COUNT; pace++)
		if (poller->list.queues[pace].count &&
		    (next == PACE_COUNT || poller->due_ns[pace] < poller->due_ns[next]))
			next = pace;
	return next;
}

static void sleep_until(struct wait_poller *poller, uint64_t due_ns)
{
	struct timespec deadline = clock_to_timespec(due_ns);

	poller->sleeps_until_ns = due_ns;
	pthread_cond_clockwait(&poller->has_news, &poller->list.lock, CLOCK_MONOTONIC, &deadline);
	poller->sleeps_until_ns = 0;
}

static void *poll_waits(void *argument)
{
	struct wait_poller *poller = argument;
	uint64_t trimmed_ns = clock_now();

	pthread_setname_np(pthread_self(), "pfmtop-waits");
	wait_maker_open(&poller->maker);
	cpu_rivals_open(&poller->rivals);
	pthread_mutex_lock(&poller->list.lock);
	while (!poller->is_quitting) {
		enum pace pace = next_pace(poller);
		uint64_t now_ns = clock_now();

		if (pace == PACE_COUNT || now_ns < poller->due_ns[pace]) {
			sleep_until(poller, pace == PACE_COUNT ? now_ns + 10 * NS_PER_SECOND : poller->due_ns[pace]);
		} else {
			run_round(poller, pace);
		}
		if (now_ns - trimmed_ns > NS_PER_SECOND) {
			pthread_mutex_unlock(&poller->list.lock);
			culprits_trim(&poller->culprits);
			stack_reader_trim(&poller->maker.stacks);
			trimmed_ns = now_ns;
			pthread_mutex_lock(&poller->list.lock);
		}
	}
	pthread_mutex_unlock(&poller->list.lock);
	culprits_close(&poller->culprits);
	cpu_rivals_close(&poller->rivals);
	wait_maker_close(&poller->maker);
	return NULL;
}

static void free_poller(struct wait_poller *poller)
{
	watch_list_free(&poller->list);
	pthread_cond_destroy(&poller->has_news);
	free(poller);
}

struct wait_poller *wait_poller_open(struct error *err)
{
	struct wait_poller *poller = alloc_zeroed(1, sizeof *poller);
	uint64_t now_ns = clock_now();

	pthread_mutex_init(&poller->list.lock, NULL);
	pthread_cond_init(&poller->has_news, NULL);
	poller->list.interval_begin_ns = now_ns;
	poller->culprits.maker = &poller->maker;
	poller->free_glances_ns = first_glances_ns;
	memcpy(poller->seed, &now_ns, sizeof poller->seed);
	int failure = pthread_create(&poller->thread, NULL, poll_waits, poller);

	if (!failure)
		return poller;
	error_set(err, "cannot start the thread that reads waits (%s); raise ulimit -u", strerror(failure));
	free_poller(poller);
	return NULL;
}

void wait_poller_close(struct wait_poller *poller)
{
	struct timespec deadline = clock_to_timespec(clock_read(CLOCK_REALTIME) + join_timeout_ns);

	if (!poller)
		return;
	pthread_mutex_lock(&poller->list.lock);
	poller->is_quitting = true;
	pthread_cond_signal(&poller->has_news);
	pthread_mutex_unlock(&poller->list.lock);
	if (pthread_timedjoin_np(poller->thread, NULL, &deadline) == 0)
		free_poller(poller);
}

/* Releases the lock, and wakes the thread if a round is now due before it would wake by itself. */
static void unlock_with_news(struct wait_poller *poller)
{
	enum pace pace = next_pace(poller);

	if (pace != PACE_COUNT && poller->due_ns[pace] < poller->sleeps_until_ns)
		pthread_cond_signal(&poller->has_news);
	pthread_mutex_unlock(&poller->list.lock);
}

void wait_poller_set_request(struct wait_poller *poller, const struct wait_request *request)
{
	pthread_mutex_lock(&poller->list.lock);
	watch_list_set_request(&poller->list, request);
	poller->due_ns[PACE_VARIED] = 0;
	unlock_with_news(poller);
}

void wait_poller_add_close(struct wait_poller *poller, const struct task *thread, uint64_t process)
{
	pthread_mutex_lock(&poller->list.lock);
	watch_list_add_close(&poller->list, thread, process);
	unlock_with_news(poller);
}

void wait_poller_end_interval(struct wait_poller *poller, struct snapshot *snapshot, double cpu_ns)
{
	pthread_mutex_lock(&poller->list.lock);
	watch_list_end_interval(&poller->list, snapshot, cpu_ns);
	unlock_with_news(poller);
}
