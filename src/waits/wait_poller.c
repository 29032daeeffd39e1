#include "src/waits/wait_poller.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "src/base/alloc.h"
#include "src/base/clock.h"
#include "src/base/u64.h"
#include "src/waits/cpu_rivals.h"
#include "src/waits/culprits.h"
#include "src/waits/timing/wait_timer.h"
#include "src/waits/watch_list.h"

enum {
	/* With more threads, a snapshot tells sooner than a round of polls that an idle one has run. */
	MAX_POLLED_IDLE = 200,
};

static const struct pace_limits {
	double share; /* Of one CPU. */
	uint64_t least_gap_ns; /* The mean time between two rounds, if the share allows that many. */
	uint64_t longest_round_ns;
	size_t keeps_files_under; /* In a queue of this length or more, no thread keeps its files open. */
} limits[PACE_COUNT] = {
	[PACE_VARIED] = { 0.01, 4 * NS_PER_MS, 2 * NS_PER_MS, 200 },
	[PACE_STEADY] = { 0.003, 20 * NS_PER_MS, NS_PER_MS, 200 },
	[PACE_IDLE] = { 0.003, 50 * NS_PER_MS, NS_PER_MS, 0 },
	[PACE_STALLED] = { 0.002, 100 * NS_PER_MS, NS_PER_MS, 200 },
	[PACE_GLANCE] = { 0.0001, 250 * NS_PER_MS, 150 * NS_PER_US, 4 },
};

/* Glances may also take this share of the CPU time that the target uses, and this much in the first seconds. */
static const double glance_share_of_target = 0.001;
static const double glance_share_for_stalls = 0.0005; /* And this share of a CPU, if they are to find stalls. */
static const uint64_t first_glances_ns = 20 * NS_PER_MS;
static const uint64_t first_glances_within_ns = 2 * NS_PER_SECOND;
/* A reading that takes longer has loaded a binary, which happens once, or searched, which has its own allowance. */
static const uint64_t max_reading_ns = 150 * NS_PER_US;
static const uint64_t active_for_ns = 3 * NS_PER_SECOND;
/* A thread's rivals are sought this often, if it has waited for a CPU for at least this share of the time. */
static const uint64_t rivals_period_ns = 100 * NS_PER_MS;
static const double least_cpu_wait = 0.05;
static const uint64_t join_timeout_ns = 2 * NS_PER_SECOND;
/* How long the collector waits for the hooks, for the first readings, and for the timed waits of an interval. */
static const uint64_t hooks_patience_ns = 3 * NS_PER_SECOND;
static const uint64_t readings_patience_ns = NS_PER_SECOND;
static const uint64_t cut_patience_ns = 100 * NS_PER_MS;

struct wait_poller {
	struct watch_list list;
	pthread_cond_t has_news, has_answer;
	pthread_t thread;
	bool may_fetch;
	bool is_quitting; /* Guarded by the list's lock, like the rest of this group. */
	uint64_t due_ns[PACE_COUNT];
	uint64_t sleeps_until_ns;
	struct sched_policy policy;
	bool wants_timing, has_new_request;
	bool awaits_exec;
	bool is_timing; /* The timer has its source. */
	uint64_t cut_begin_ns, cut_end_ns; /* The interval whose timed waits the collector is waiting for; or 0. */
	bool is_late; /* The collector has given up waiting, and the thread has not been back since. */

	/* Only the polling thread touches the rest. */
	struct wait_maker maker;
	struct culprits culprits;
	struct cpu_rivals rivals;
	struct wait_timer timer;
	uint64_t cpu_ns; /* Its own CPU time up to the last reading. */
	uint64_t free_glances_ns, free_glances_until_ns;
	unsigned short seed[3];
};

/* What one look at a thread has found. */
struct reading {
	uint64_t time_ns; /* When it began. Naming a stack can take long after that. */
	enum poll_result result;
	struct wait *wait; /* Retained; NULL unless it is blocked. */
	struct wait_share rivals[MAX_RIVALS]; /* Their waits are retained. */
	size_t rival_count;
	double cpu_wait_ns; /* The time that `rivals` divide. */
	uint64_t timeslices; /* How many it has had since its rivals were last sought. */
	struct timed_thread *timed; /* NULL unless its waits are being timed. */
};

static void seek_rivals(struct wait_poller *poller, struct watched_thread *thread, struct reading *reading)
{
	uint64_t passed_ns = clock_now() - thread->counts_read_ns;
	struct schedstat now;

	if (passed_ns < rivals_period_ns || !thread_poll_read_schedstat(&thread->poll, &now))
		return;
	if (thread->counts_read_ns) {
		reading->cpu_wait_ns = (double)delta_u64(thread->counts.wait_ns, now.wait_ns);
		reading->timeslices = delta_u64(thread->counts.timeslices, now.timeslices);
	}
	thread->counts = now;
	thread->counts_read_ns += passed_ns;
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
	if (reading->timed)
		thread->counts_read_ns = 0;
	else if (poll->is_close && thread->moved_ns > thread->counts_read_ns)
		seek_rivals(poller, thread, reading);
}

/* Of a thread whose waits are timed, a reading tells the culprit, and the wait that began before the timing did. */
static void add_to_timeline(const struct thread_poll *poll, const struct reading *reading, double weight)
{
	struct wait_place place = { reading->wait ? poll->wait : NULL, poll->lead.kind != LEAD_NONE,
		                    .is_partial = poll->retry_ns || poll->hidden_errno };

	wait_timeline_take_poll(&reading->timed->timeline, place, poll->seen.timeslices);
	if (place.wait && place.has_lead)
		wait_weights_add(&reading->timed->timeline.readings, reading->wait, weight);
}

/* A reading stands for the time since the one before, which was chosen without regard to what it would find. */
static void add_reading(struct watch_list *list, struct watched_thread *thread, struct reading *reading)
{
	uint64_t now_ns = reading->time_ns;
	double weight = (double)(1 + delta_u64(max_u64(thread->read_ns, list->interval_begin_ns), now_ns));

	if (reading->timed)
		add_to_timeline(&thread->poll, reading, weight);
	else if (reading->wait)
		wait_weights_add(&thread->weights, reading->wait, weight);
	thread->blocked_ns = reading->wait ? now_ns : thread->blocked_ns;
	list->unread -= thread->is_close && !thread->read_ns;
	thread->is_for_lock = reading->wait && reading->wait->kind == WAIT_LOCK;
	thread->read_ns = now_ns;
	if (reading->wait && !reading->wait->is_idle && reading->wait->kind != WAIT_STOPPED)
		thread->stalled_ns = now_ns;
	wait_release(reading->wait);
	for (const struct wait_share *rival = reading->rivals; rival < reading->rivals + reading->rival_count;
	     rival++) {
		wait_weights_add(&thread->weights, rival->wait, reading->cpu_wait_ns * rival->share);
		wait_release(rival->wait);
	}
	if (thread->is_close && thread->poll.hidden_errno)
		list->hidden_errno = thread->poll.hidden_errno;
}

static enum pace pace_of(const struct watched_thread *thread, bool is_timed)
{
	if (!thread->is_close)
		return PACE_GLANCE;
	if (thread->is_stalled)
		return PACE_STALLED;
	if (!is_timed && thread->varied_ns && thread->read_ns < thread->varied_ns + active_for_ns)
		return PACE_VARIED;
	return thread->is_for_lock || (thread->moved_ns && thread->read_ns < thread->moved_ns + active_for_ns)
	               ? PACE_STEADY
	               : PACE_IDLE;
}

static bool is_dormant(const struct watch_list *list, const struct watched_thread *thread,
                       const struct reading *reading)
{
	return reading->result == POLL_BLOCKED && pace_of(thread, false) == PACE_IDLE &&
	       thread->poll.lead.kind == LEAD_NONE && !thread->poll.retry_ns &&
	       id_map_count(&list->threads) > MAX_POLLED_IDLE;
}

/* Reads the next thread of a queue, and puts it at the end of the one that it belongs in now. */
static void take_turn(struct wait_poller *poller, enum pace pace)
{
	struct watch_list *list = &poller->list;
	struct watched_thread *thread = watch_queue_pop(&list->queues[pace]);
	struct reading reading = { clock_now(), .result = POLL_GONE };
	bool awaits_exec = poller->awaits_exec;

	if (thread->is_dropped) {
		watch_list_free_thread(list, thread);
		return;
	}
	if (thread->poll.tid != thread->tid) {
		thread_poll_reset(&thread->poll);
		thread->poll.tid = thread->tid;
	}
	thread->poll.keeps_files = thread->read_ns && list->queues[pace].count < limits[pace].keeps_files_under;
	pthread_mutex_unlock(&list->lock);
	if (thread->poll.is_close && pace != PACE_STALLED)
		reading.timed = wait_timer_watch(&poller->timer, thread->key.row, thread->poll.pid, thread->poll.tid);
	if (!awaits_exec)
		read_thread(poller, thread, &reading);
	else if (reading.timed && reading.timed->timeline.phase == TIMELINE_UNREAD)
		wait_timeline_start(&reading.timed->timeline, reading.time_ns, true);
	if (!thread->poll.keeps_files)
		thread_poll_close_files(&thread->poll);
	pthread_mutex_lock(&list->lock);
	add_reading(list, thread, &reading);
	thread->cost_ns += poller->timer.is_running ? (double)reading.timeslices * HOOKS_SWITCH_COST_NS : 0;
	thread->is_dormant = !reading.timed && is_dormant(list, thread, &reading);
	thread->is_parked =
		(reading.timed ? !wait_timer_needs_polls(reading.timed) : thread->is_dormant) && !thread->is_dropped;
	if (thread->is_parked)
		thread_poll_close_files(&thread->poll);
	else
		watch_queue_push(&list->queues[awaits_exec ? pace : pace_of(thread, reading.timed)], thread);
}

static bool is_timer_due(const struct wait_poller *poller)
{
	return poller->has_new_request || poller->cut_end_ns ||
	       (poller->timer.source && clock_now() >= poller->timer.due_ns);
}

/* Moves the timed waits of the interval into the weights. */
static void cut_timelines(struct wait_poller *poller, bool is_complete)
{
	ID_MAP_EACH (struct watched_thread, thread, &poller->list.threads) {
		struct timed_thread *timed =
			thread->is_close ? wait_timer_claim(&poller->timer, thread->key.row, thread->pid, thread->tid)
					 : NULL;

		if (!timed)
			continue;
		thread->is_timed = wait_timeline_cut(&timed->timeline, poller->cut_begin_ns, poller->cut_end_ns,
		                                     &thread->weights) &&
		                   is_complete;
		thread->cost_ns += (double)timed->cost_ns;
		timed->cost_ns = 0;
		if (thread->is_parked)
			thread->blocked_ns = poller->cut_begin_ns;
	}
}

/* Does what the collector has asked of the timer, or else has it read its records. */
static void run_timer(struct wait_poller *poller)
{
	struct watch_list *list = &poller->list;
	struct wait_timer *timer = &poller->timer;
	struct sched_policy policy = poller->policy;
	double target_cpus = list->target_cpus;
	uint64_t cut_end_ns = poller->cut_end_ns;
	bool wants_timing = poller->wants_timing;
	bool is_complete = false;

	pthread_mutex_unlock(&list->lock);
	if (wants_timing)
		wait_timer_open(timer, &policy, target_cpus);
	else
		wait_timer_close(timer);
	if (timer->source && cut_end_ns)
		is_complete = wait_timer_catch_up(timer);
	else if (timer->source)
		wait_timer_run(timer);
	pthread_mutex_lock(&list->lock);
	poller->is_timing = timer->source;
	poller->has_new_request = wants_timing != poller->wants_timing;
	while (timer->to_poll.count)
		watch_list_unpark(list,
		                  id_map_find(&list->threads, (pid_t)timer->to_poll.items[--timer->to_poll.count]));
	if (cut_end_ns && cut_end_ns == poller->cut_end_ns) {
		cut_timelines(poller, is_complete);
		wait_timer_sweep(timer);
		poller->cut_end_ns = 0;
	}
	poller->cpu_ns = clock_read(CLOCK_THREAD_CPUTIME_ID);
	pthread_cond_signal(&poller->has_answer);
}

/* The CPU time since the last call, as far as it counts against a pace's share. */
static uint64_t take_cost(struct wait_poller *poller)
{
	uint64_t before_ns = poller->cpu_ns;

	poller->cpu_ns = clock_read(CLOCK_THREAD_CPUTIME_ID);
	return min_u64(poller->cpu_ns - before_ns, max_reading_ns);
}

/* A thread's first reading in focus is free, so that all of a large target is known soon. */
static uint64_t charge(struct wait_poller *poller, enum pace pace, bool is_first)
{
	uint64_t cost_ns = take_cost(poller);

	if (pace != PACE_GLANCE)
		return is_first ? 0 : cost_ns;
	uint64_t free_ns = clock_now() < poller->free_glances_until_ns ? min_u64(cost_ns, poller->free_glances_ns) : 0;

	poller->free_glances_ns -= free_ns;
	return cost_ns - free_ns;
}

/* Reads the threads of a pace once each, as far as the round's time goes, and sets when the next round is due. */
static void run_round(struct wait_poller *poller, enum pace pace)
{
	const struct watch_queue *queue = &poller->list.queues[pace];
	const struct pace_limits *limit = &limits[pace];
	double more_glances = glance_share_of_target * poller->list.target_cpus +
	                      (poller->list.watches_stalls ? glance_share_for_stalls : 0);
	double share = limit->share + (pace == PACE_GLANCE ? more_glances : 0);
	double longest_ns = (double)limit->longest_round_ns * share / limit->share;
	double cost_ns = 0;

	for (size_t left = queue->count; left > 0 && cost_ns < longest_ns && !poller->is_quitting; left--) {
		bool is_first = !queue->first->read_ns;

		take_turn(poller, pace);
		cost_ns += (double)charge(poller, pace, is_first);
		if (is_timer_due(poller))
			run_timer(poller);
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
	pthread_cond_signal(&poller->has_answer);
	pthread_cond_clockwait(&poller->has_news, &poller->list.lock, CLOCK_MONOTONIC, &deadline);
	poller->sleeps_until_ns = 0;
}

static void *poll_waits(void *argument)
{
	struct wait_poller *poller = argument;
	uint64_t trimmed_ns = clock_now();

	pthread_setname_np(pthread_self(), "pfmtop-waits");
	wait_maker_open(&poller->maker);
	poller->maker.stacks.dso_cache.may_fetch = poller->may_fetch;
	cpu_rivals_open(&poller->rivals);
	pthread_mutex_lock(&poller->list.lock);
	while (!poller->is_quitting) {
		enum pace pace = next_pace(poller);
		uint64_t now_ns = clock_now();
		uint64_t due_ns = pace == PACE_COUNT ? now_ns + 10 * NS_PER_SECOND : poller->due_ns[pace];

		poller->is_late = false;
		if (is_timer_due(poller))
			run_timer(poller);
		else if (now_ns < due_ns)
			sleep_until(poller, poller->timer.source ? min_u64(due_ns, poller->timer.due_ns) : due_ns);
		else
			run_round(poller, pace);
		if (now_ns - trimmed_ns > NS_PER_SECOND) {
			pthread_mutex_unlock(&poller->list.lock);
			culprits_trim(&poller->culprits);
			stack_reader_trim(&poller->maker.stacks);
			trimmed_ns = now_ns;
			pthread_mutex_lock(&poller->list.lock);
		}
	}
	pthread_mutex_unlock(&poller->list.lock);
	wait_timer_close(&poller->timer);
	culprits_close(&poller->culprits);
	cpu_rivals_close(&poller->rivals);
	wait_maker_close(&poller->maker);
	return NULL;
}

static void free_poller(struct wait_poller *poller)
{
	watch_list_free(&poller->list);
	pthread_cond_destroy(&poller->has_news);
	pthread_cond_destroy(&poller->has_answer);
	pthread_mutex_destroy(&poller->timer.lock);
	free(poller);
}

struct wait_poller *wait_poller_open(const struct sched_source_ops *source, bool may_fetch, bool watches_stalls,
                                     struct error *err)
{
	struct wait_poller *poller = alloc_zeroed(1, sizeof *poller);
	uint64_t now_ns = clock_now();

	pthread_mutex_init(&poller->list.lock, NULL);
	pthread_cond_init(&poller->has_news, NULL);
	pthread_cond_init(&poller->has_answer, NULL);
	poller->timer = (struct wait_timer){ source, .maker = &poller->maker };
	pthread_mutex_init(&poller->timer.lock, NULL);
	poller->list.interval_begin_ns = now_ns;
	poller->may_fetch = may_fetch;
	poller->list.watches_stalls = watches_stalls;
	poller->culprits.maker = &poller->maker;
	poller->free_glances_ns = first_glances_ns;
	poller->free_glances_until_ns = now_ns + first_glances_within_ns;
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
	wait_timer_suspend(&poller->timer, true);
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

	if (poller->has_new_request || (pace != PACE_COUNT && poller->due_ns[pace] < poller->sleeps_until_ns))
		pthread_cond_signal(&poller->has_news);
	pthread_mutex_unlock(&poller->list.lock);
}

void wait_poller_set_policy(struct wait_poller *poller, const struct sched_policy *policy)
{
	pthread_mutex_lock(&poller->list.lock);
	poller->policy = *policy;
	pthread_mutex_unlock(&poller->list.lock);
}

/* False once the deadline has passed. */
static bool await_answer(struct wait_poller *poller, uint64_t deadline_ns)
{
	struct timespec deadline = clock_to_timespec(deadline_ns);

	return pthread_cond_clockwait(&poller->has_answer, &poller->list.lock, CLOCK_MONOTONIC, &deadline) == 0;
}

bool wait_poller_await_timing(struct wait_poller *poller)
{
	uint64_t deadline_ns = clock_now() + hooks_patience_ns;

	pthread_mutex_lock(&poller->list.lock);
	while (poller->has_new_request && await_answer(poller, deadline_ns))
		continue;
	deadline_ns = clock_now() + readings_patience_ns;
	while (poller->is_timing && poller->list.unread && await_answer(poller, deadline_ns))
		continue;
	bool is_timing = poller->is_timing || poller->has_new_request;

	pthread_mutex_unlock(&poller->list.lock);
	return is_timing;
}

void wait_poller_await_exec(struct wait_poller *poller, bool awaits_exec)
{
	pthread_mutex_lock(&poller->list.lock);
	poller->awaits_exec = awaits_exec;
	pthread_mutex_unlock(&poller->list.lock);
}

void wait_poller_suspend(struct wait_poller *poller, bool is_suspended)
{
	wait_timer_suspend(&poller->timer, is_suspended);
}

void wait_poller_set_request(struct wait_poller *poller, const struct wait_request *request)
{
	pthread_mutex_lock(&poller->list.lock);
	watch_list_set_request(&poller->list, request);
	poller->due_ns[PACE_VARIED] = 0;
	poller->wants_timing = request->id != 0;
	poller->has_new_request = true;
	unlock_with_news(poller);
}

void wait_poller_add_close(struct wait_poller *poller, const struct task *thread, uint64_t process)
{
	pthread_mutex_lock(&poller->list.lock);
	watch_list_add_close(&poller->list, thread, process);
	unlock_with_news(poller);
}

/* A thread that is still stuck since the last time is not waited for again. */
static void await_cut(struct wait_poller *poller, const struct snapshot *snapshot)
{
	uint64_t deadline_ns = clock_now() + cut_patience_ns;

	if (!poller->is_timing || poller->is_late)
		return;
	poller->cut_begin_ns = snapshot->begin_ns;
	poller->cut_end_ns = snapshot->end_ns;
	pthread_cond_signal(&poller->has_news);
	while (poller->cut_end_ns && await_answer(poller, deadline_ns))
		continue;
	poller->is_late = poller->cut_end_ns;
	poller->cut_end_ns = 0;
}

void wait_poller_end_interval(struct wait_poller *poller, struct snapshot *snapshot, double cpu_ns,
                              struct timing_costs *costs)
{
	pthread_mutex_lock(&poller->list.lock);
	await_cut(poller, snapshot);
	watch_list_end_interval(&poller->list, snapshot, cpu_ns, costs);
	unlock_with_news(poller);
}
