#include "src/waits/wait_poller.h"

#include <stdlib.h>
#include <string.h>

#include "src/base/alloc.h"
#include "src/base/clock.h"
#include "src/base/u64.h"
#include "src/waits/poll_pacing.h"
#include "src/waits/timing/wait_timer.h"
#include "src/waits/wait_reading.h"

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
	struct poll_pacing pacing;
};

/* Reads the next thread of a queue, and puts it at the end of the one that it belongs in now. */
static void take_turn(struct wait_poller *poller, enum pace pace)
{
	struct watch_list *list = &poller->list;
	struct watched_thread *thread = watch_queue_pop(&list->queues[pace]);
	struct wait_reading reading = { clock_now(), .result = POLL_GONE };
	bool awaits_exec = poller->awaits_exec;

	if (thread->is_dropped) {
		watch_list_free_thread(list, thread);
		return;
	}
	if (thread->poll.tid != thread->tid) {
		thread_poll_reset(&thread->poll);
		thread->poll.tid = thread->tid;
	}
	thread->poll.keeps_files = thread->read_ns && poll_pacing_keeps_files(list, pace);
	pthread_mutex_unlock(&list->lock);
	if (thread->poll.is_close && pace != PACE_STALLED)
		reading.timed = wait_timer_watch(&poller->timer, thread->key.row, thread->poll.pid, thread->poll.tid);
	if (!awaits_exec)
		wait_reading_take(&reading, thread, &poller->culprits, &poller->rivals);
	else if (reading.timed && reading.timed->timeline.phase == TIMELINE_UNREAD)
		wait_timeline_start(&reading.timed->timeline, reading.time_ns, true);
	if (!thread->poll.keeps_files)
		thread_poll_close_files(&thread->poll);
	pthread_mutex_lock(&list->lock);
	wait_reading_add(&reading, thread, list);
	thread->cost_ns += poller->timer.is_running ? (double)reading.timeslices * HOOKS_SWITCH_COST_NS : 0;
	thread->is_dormant = !reading.timed && reading.result == POLL_BLOCKED && poll_pacing_is_dormant(list, thread);
	thread->is_parked =
		(reading.timed ? !wait_timer_needs_polls(reading.timed) : thread->is_dormant) && !thread->is_dropped;
	if (thread->is_parked)
		thread_poll_close_files(&thread->poll);
	else
		watch_queue_push(&list->queues[awaits_exec ? pace : poll_pacing_pace_of(thread, reading.timed)],
		                 thread);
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
	poll_pacing_skip_cost(&poller->pacing);
	pthread_cond_signal(&poller->has_answer);
}

/* Reads the threads of a pace once each, as far as the round's time goes, and sets when the next round is due. */
static void run_round(struct wait_poller *poller, enum pace pace)
{
	const struct watch_queue *queue = &poller->list.queues[pace];
	struct round_allowance round = poll_pacing_plan_round(&poller->list, pace);
	double cost_ns = 0;

	for (size_t left = queue->count; left > 0 && cost_ns < round.longest_ns && !poller->is_quitting; left--) {
		bool is_first = !queue->first->read_ns;

		take_turn(poller, pace);
		cost_ns += (double)poll_pacing_charge(&poller->pacing, pace, is_first);
		if (is_timer_due(poller))
			run_timer(poller);
	}
	poller->due_ns[pace] = clock_now() + poll_pacing_gap_ns(&poller->pacing, &round, cost_ns);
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
	poll_pacing_begin(&poller->pacing, now_ns);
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
