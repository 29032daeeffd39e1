#include "src/waits/timing/wait_timer.h"

#include <math.h>
#include <stdlib.h>

#include "src/base/alloc.h"
#include "src/base/clock.h"
#include "src/base/shared_text.h"
#include "src/base/u64.h"
#include "src/waits/cpu_rivals.h"

enum {
	/* A thread whose places keep vanishing before they are named, such as short connections, is better polled. */
	MOST_PARTIAL_RECORDS = 8,
	RECORDS_REMEMBERED = 64,
};

static const uint64_t busy_period_ns = 25 * NS_PER_MS;
static const uint64_t quiet_period_ns = 100 * NS_PER_MS;
static const uint64_t shortest_pause_ns = 2 * NS_PER_SECOND;
static const uint64_t longest_pause_ns = 64 * NS_PER_SECOND;
static const uint64_t polled_after_lead_ns = 3 * NS_PER_SECOND;
static const uint64_t affinity_lifetime_ns = NS_PER_SECOND;
/* Reading the records may take this share of one CPU, and this share of the CPU time that the target uses. */
static const double own_share = 0.01;
static const double own_share_of_target = 0.02;
/* A record that takes longer has loaded a binary, which happens once, or searched, which has its own allowance. */
static const uint64_t max_record_ns = 150 * NS_PER_US;
/* The part of the budget that the hooks may take of any CPU by merely being there, and by how much they may overrun. */
static const double idle_hooks_part = 0.6;
static const double most_excess_ns = 4.0 * NS_PER_MS;

static void back_off(struct backoff *pause, uint64_t now_ns)
{
	bool is_soon = pause->length_ns && now_ns < pause->until_ns + longest_pause_ns;

	pause->length_ns = is_soon ? min_u64(2 * pause->length_ns, longest_pause_ns) : shortest_pause_ns;
	pause->until_ns = now_ns + pause->length_ns;
}

static void list_for_polls(struct wait_timer *timer, struct timed_thread *thread)
{
	if (thread->serial && !thread->is_listed)
		ARRAY_PUSH(&timer->to_poll, thread->serial);
	thread->is_listed = true;
}

static bool is_timed(const struct timed_thread *thread)
{
	return thread->timeline.phase != TIMELINE_STOPPED && !thread->has_exited;
}

static void stop(struct wait_timer *timer, struct timed_thread *thread, uint64_t time_ns)
{
	wait_timeline_stop(&thread->timeline, time_ns);
	timer->ops->unwatch(timer->source, thread->tid);
	list_for_polls(timer, thread);
}

static void spare(struct wait_timer *timer, struct timed_thread *thread, uint64_t time_ns)
{
	stop(timer, thread, time_ns);
	back_off(&thread->pause, time_ns);
}

static void forget(struct wait_timer *timer, struct timed_thread *thread)
{
	id_map_remove(&timer->threads, thread->tid, thread);
	wait_timeline_free(&thread->timeline);
	wait_release(thread->cpu_wait);
	free(thread);
}

/* NULL if there is no room. */
static struct timed_thread *add(struct wait_timer *timer, pid_t pid, pid_t tid)
{
	if (id_map_count(&timer->threads) >= SCHED_MOST_THREADS)
		return NULL;
	struct timed_thread *thread = alloc_copy(&(struct timed_thread){ .pid = pid, .tid = tid }, sizeof *thread);

	id_map_put(&timer->threads, tid, thread);
	return thread;
}

/* An earlier owner of the id may still be waiting for its last interval to end. */
static void take_birth(struct wait_timer *timer, struct timed_thread *known, const struct sched_record *record)
{
	if (known && record->time_ns < known->timeline.since_ns)
		return;
	struct timed_thread *thread = known ? NULL : add(timer, record->pid, record->tid);

	if (thread)
		wait_timeline_start(&thread->timeline, record->time_ns, true);
	else if (known && is_timed(known))
		stop(timer, known, record->time_ns);
	else
		timer->ops->unwatch(timer->source, record->tid);
}

static void take_block(struct wait_timer *timer, struct timed_thread *thread, const struct block_record *record)
{
	struct wait_place place = place_namer_name(&timer->namer, record);

	wait_timeline_block(&thread->timeline, record, place);
	thread->lead_ns = place.has_lead ? record->head.time_ns : thread->lead_ns;
	if (place.has_lead || place.is_partial)
		list_for_polls(timer, thread);
	thread->partial_records += place.is_partial && !place.is_early;
	if (++thread->records % RECORDS_REMEMBERED == 0)
		thread->partial_records = 0;
	if (thread->partial_records > MOST_PARTIAL_RECORDS)
		spare(timer, thread, record->head.time_ns);
}

static void take_rivals(struct timed_thread *thread, const struct rivals_record *record)
{
	if (!thread->cpu_wait || record->head.time_ns > thread->cpu_wait_ns + affinity_lifetime_ns) {
		const char *cpus = cpu_rivals_describe_affinity(thread->pid, thread->tid);

		wait_release(thread->cpu_wait);
		thread->cpu_wait = wait_create(&(struct wait){ .kind = WAIT_CPU, .object = cpus });
		thread->cpu_wait_ns = record->head.time_ns;
		shared_text_release(cpus);
	}
	wait_timeline_add_rivals(&thread->timeline, record, thread->cpu_wait);
}

static void take_record(void *context, const struct sched_record *record)
{
	struct wait_timer *timer = context;
	struct timed_thread *thread = id_map_find(&timer->threads, record->tid);

	timer->records++;
	if (record->kind == SCHED_BORN)
		take_birth(timer, thread, record);
	if (record->kind == SCHED_BORN || !thread || !is_timed(thread))
		return;
	thread->cost_ns += delta_u64(thread->known_cost_ns, record->cost_ns);
	thread->known_cost_ns = max_u64(thread->known_cost_ns, record->cost_ns);
	thread->recent_records++;
	if (record->kind == SCHED_RIVALS) {
		take_rivals(thread, (const struct rivals_record *)record);
		return;
	}
	wait_timeline_take(&thread->timeline, record);
	if (record->kind == SCHED_BLOCKED)
		take_block(timer, thread, (const struct block_record *)record);
	else if (record->kind == SCHED_SPARED)
		spare(timer, thread, record->time_ns);
	else if (record->kind == SCHED_EXITED)
		thread->has_exited = true;
	else if (!is_timed(thread)) /* A wait has been missed. The next poll begins the timing anew. */
		stop(timer, thread, record->time_ns);
}

static void apply_policy(struct wait_timer *timer)
{
	timer->ops->set_policy(timer->source, timer->is_overloaded
	                                              ? &(struct sched_policy){ .budget = timer->policy.budget }
	                                              : &timer->policy);
}

/* Spares the threads that have sent more than their part of the records since this was last done. */
static void shed_load(struct wait_timer *timer)
{
	uint64_t records = 0;
	uint64_t senders = 0;

	ID_MAP_EACH (struct timed_thread, thread, &timer->threads) {
		records += is_timed(thread) ? thread->recent_records : 0;
		senders += is_timed(thread) && thread->recent_records;
	}
	ID_MAP_EACH (struct timed_thread, thread, &timer->threads) {
		if (is_timed(thread) && records && thread->recent_records * senders >= records)
			spare(timer, thread, timer->run_ns);
		thread->recent_records = 0;
	}
	timer->allowance.spent_ns = 0.9 * timer->allowance.most_ns;
}

static void read_records(struct wait_timer *timer)
{
	uint64_t mark = clock_read(CLOCK_THREAD_CPUTIME_ID);
	bool is_allowed = allowance_begin(&timer->allowance, &mark) || timer->policy.budget == 0;

	timer->records = 0;
	timer->ops->drain(timer->source, take_record, timer);
	uint64_t cost_ns = clock_read(CLOCK_THREAD_CPUTIME_ID) - mark;

	if (timer->policy.budget > 0)
		timer->allowance.spent_ns += (double)min_u64(cost_ns, timer->records * max_record_ns);
	if (!is_allowed)
		shed_load(timer);
	/* Without newborn threads, a storm of short ones is no load. */
	timer->is_overloaded =
		!is_allowed || (timer->is_overloaded && timer->allowance.spent_ns > timer->allowance.most_ns / 2);
	apply_policy(timer);
}

/* The caller holds the lock. */
static void detach(struct wait_timer *timer)
{
	if (!timer->is_attached)
		return;
	timer->detached_ns = clock_now();
	timer->ops->detach(timer->source);
	timer->is_attached = false;
}

/* Threads that do little but switch lose some percent even to hooks that find nothing to do, in the target or not. */
static bool costs_too_much(struct wait_timer *timer, uint64_t passed_ns)
{
	double cost_ns = (double)timer->ops->take_most_switches(timer->source) * HOOKS_SWITCH_COST_NS;

	timer->excess_ns =
		fmax(timer->excess_ns + cost_ns - idle_hooks_part * timer->policy.budget * (double)passed_ns, 0);
	if (timer->policy.budget > 0 && timer->excess_ns < most_excess_ns)
		return false;
	timer->excess_ns = 0;
	return timer->policy.budget > 0;
}

/* The hooks come back only after a run without them, in which all timelines have been stopped. */
static bool review_hooks(struct wait_timer *timer, uint64_t now_ns)
{
	pthread_mutex_lock(&timer->lock);
	if (costs_too_much(timer, now_ns - timer->run_ns)) {
		detach(timer);
		back_off(&timer->pause, now_ns);
	} else if (!timer->is_running && !timer->is_suspended && now_ns >= timer->pause.until_ns) {
		timer->is_attached = timer->ops->attach(timer->source);
		if (!timer->is_attached)
			back_off(&timer->pause, now_ns);
	}
	bool is_attached = timer->is_attached;

	pthread_mutex_unlock(&timer->lock);
	return is_attached;
}

void wait_timer_run(struct wait_timer *timer)
{
	uint64_t now_ns = clock_now();
	bool is_attached = review_hooks(timer, now_ns);

	timer->run_ns = now_ns;
	read_records(timer);
	if (timer->is_running && !is_attached)
		ID_MAP_EACH (struct timed_thread, thread, &timer->threads)
			if (is_timed(thread))
				stop(timer, thread, timer->detached_ns);
	timer->is_running = is_attached;
	timer->due_ns = clock_now() + (timer->records ? busy_period_ns : quiet_period_ns);
}

static void open_source(struct wait_timer *timer)
{
	uint8_t extras[SCHED_CALL_LIMIT];
	struct error ignored; /* `pfmtop doctor` tells. */

	place_namer_list_extras(extras);
	pthread_mutex_lock(&timer->lock);
	timer->source = timer->ops->open(extras, &ignored);
	timer->is_refused = !timer->source;
	timer->is_attached = timer->source;
	if (timer->is_suspended)
		detach(timer);
	timer->is_running = timer->is_attached;
	pthread_mutex_unlock(&timer->lock);
	timer->namer = (struct place_namer){ timer->maker, timer->ops, .source = timer->source };
	timer->run_ns = clock_now();
	timer->due_ns = timer->run_ns + busy_period_ns;
}

void wait_timer_open(struct wait_timer *timer, const struct sched_policy *policy, double target_cpus)
{
	if (!timer->ops)
		return;
	if (!timer->source && !timer->is_refused)
		open_source(timer);
	timer->policy = *policy;
	timer->allowance.share = own_share + own_share_of_target * target_cpus;
	timer->allowance.most_ns = 100.0 * NS_PER_MS;
	if (timer->source)
		apply_policy(timer);
}

void wait_timer_close(struct wait_timer *timer)
{
	if (!timer->source)
		return;
	pthread_mutex_lock(&timer->lock);
	timer->ops->close(timer->source);
	timer->source = NULL;
	timer->is_attached = timer->is_running = false;
	pthread_mutex_unlock(&timer->lock);
	ID_MAP_EACH (struct timed_thread, thread, &timer->threads)
		forget(timer, thread);
	place_namer_free(&timer->namer);
	free(timer->to_poll.items);
	timer->to_poll.items = NULL;
	timer->to_poll.count = timer->to_poll.capacity = 0;
}

void wait_timer_suspend(struct wait_timer *timer, bool is_suspended)
{
	pthread_mutex_lock(&timer->lock);
	timer->is_suspended = is_suspended;
	if (is_suspended)
		detach(timer);
	pthread_mutex_unlock(&timer->lock);
}

struct timed_thread *wait_timer_claim(struct wait_timer *timer, uint64_t serial, pid_t pid, pid_t tid)
{
	struct timed_thread *thread = id_map_find(&timer->threads, tid);

	if (!thread || thread->pid != pid || (thread->serial && thread->serial != serial))
		return NULL;
	thread->serial = serial;
	thread->missed_cuts = 0;
	return thread;
}

struct timed_thread *wait_timer_watch(struct wait_timer *timer, uint64_t serial, pid_t pid, pid_t tid)
{
	/* The record of its birth may be in the ring still. */
	if (timer->is_running && !id_map_find(&timer->threads, tid))
		read_records(timer);
	if (!timer->is_running || (!id_map_find(&timer->threads, tid) && !add(timer, pid, tid)))
		return NULL;
	struct timed_thread *thread = wait_timer_claim(timer, serial, pid, tid);

	if (thread && thread->timeline.phase == TIMELINE_STOPPED && !timer->is_overloaded &&
	    clock_now() >= thread->pause.until_ns) {
		read_records(timer); /* None of its earlier timing must be left. */
		if (timer->ops->watch(timer->source, pid, tid))
			wait_timeline_start(&thread->timeline, clock_now(), false);
		thread->known_cost_ns = thread->partial_records = 0;
	}
	return thread && thread->timeline.phase != TIMELINE_STOPPED ? thread : NULL;
}

bool wait_timer_needs_polls(struct timed_thread *thread)
{
	const struct wait_timeline *timeline = &thread->timeline;
	const struct wait_place *place = &timeline->present.place;

	thread->is_listed = !thread->has_exited &&
	                    (timeline->phase == TIMELINE_UNREAD ||
	                     (timeline->is_blocked && (!place->wait || place->has_lead || place->is_partial)) ||
	                     (thread->lead_ns && clock_now() < thread->lead_ns + polled_after_lead_ns));
	return thread->is_listed;
}

bool wait_timer_catch_up(struct wait_timer *timer)
{
	bool is_complete = timer->is_running && timer->ops->request_reports(timer->source);

	wait_timer_run(timer);
	return is_complete;
}

void wait_timer_sweep(struct wait_timer *timer)
{
	ID_MAP_EACH (struct timed_thread, thread, &timer->threads) {
		/* A claim has just set the count to 0. The caller may learn of a newborn thread an interval late. */
		if (thread->missed_cuts++ < (thread->serial ? 1 : 2))
			continue;
		if (is_timed(thread))
			timer->ops->unwatch(timer->source, thread->tid);
		forget(timer, thread);
	}
}
