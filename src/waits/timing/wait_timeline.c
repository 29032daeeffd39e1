#include "src/waits/timing/wait_timeline.h"

#include <stdlib.h>
#include <string.h>

#include "src/base/clock.h"
#include "src/base/shared_text.h"
#include "src/base/u64.h"

enum {
	MAX_ENDED = 8192,
	MAX_SUMS = 256, /* Beyond this many, no more wakers are told apart. Beyond twice as many, no more places. */
};

static const uint64_t readings_lifetime_ns = 3 * NS_PER_SECOND;

static void doubt_until(struct wait_timeline *timeline, uint64_t time_ns)
{
	timeline->doubtful_until_ns = max_u64(timeline->doubtful_until_ns, time_ns);
}

static void add_to_sums(struct wait_timeline *timeline, struct timed_wait part)
{
	for (size_t i = 0; i < timeline->sums.count; i++) {
		struct timed_wait *sum = &timeline->sums.items[i];

		if (sum->place.wait->hash == part.place.wait->hash && sum->other.tid == part.other.tid) {
			sum->other = part.other; /* It may have a new name. */
			sum->ns += part.ns;
			sum->count += part.count;
			return;
		}
	}
	if (timeline->sums.count >= MAX_SUMS && part.other.tid) {
		add_to_sums(timeline, (struct timed_wait){ part.place, .ns = part.ns, part.count });
	} else if (timeline->sums.count >= (size_t)2 * MAX_SUMS) {
		doubt_until(timeline, clock_now());
	} else {
		wait_retain(part.place.wait);
		ARRAY_PUSH(&timeline->sums, part);
	}
}

static void clear_sums(struct wait_timeline *timeline)
{
	while (timeline->sums.count)
		wait_release(timeline->sums.items[--timeline->sums.count].place.wait);
	timeline->summed_from_ns = timeline->summed_until_ns = 0;
}

/* Adds the part of a wait that lies within these times. */
static void sum_part(struct wait_timeline *timeline, struct timed_wait wait, uint64_t begin_ns, uint64_t end_ns)
{
	wait.ns = delta_u64(max_u64(wait.begin_ns, begin_ns), min_u64(wait.begin_ns + wait.ns, end_ns));
	if (wait.ns)
		add_to_sums(timeline, wait);
}

/* Adds up what lies within these times, and forgets the waits that have ended by then. */
static void sum_ended(struct wait_timeline *timeline, uint64_t begin_ns, uint64_t end_ns)
{
	size_t kept = 0;

	for (size_t i = 0; i < timeline->ended.count; i++) {
		struct timed_wait wait = timeline->ended.items[i];

		sum_part(timeline, wait, begin_ns, end_ns);
		if (wait.begin_ns + wait.ns <= end_ns) {
			wait_release(wait.place.wait);
			continue;
		}
		wait.ns -= delta_u64(wait.begin_ns, end_ns);
		wait.begin_ns = max_u64(wait.begin_ns, end_ns);
		timeline->ended.items[kept++] = wait;
	}
	timeline->ended.count = kept;
}

/* Takes over the reference to the wait. */
static void add_ended(struct wait_timeline *timeline, struct timed_wait wait)
{
	ARRAY_PUSH(&timeline->ended, wait);
	if (timeline->ended.count < MAX_ENDED)
		return;
	const struct timed_wait *middle = &timeline->ended.items[MAX_ENDED / 2];

	if (!timeline->sums.count)
		timeline->summed_from_ns = timeline->ended.items->begin_ns;
	timeline->summed_until_ns = max_u64(timeline->summed_until_ns, middle->begin_ns + middle->ns);
	sum_ended(timeline, 0, timeline->summed_until_ns);
}

static void forget_present(struct wait_timeline *timeline)
{
	wait_release(timeline->present.place.wait);
	timeline->present = (struct timed_wait){ 0 };
	timeline->is_blocked = false;
}

static void set_present(struct wait_timeline *timeline, struct wait_place place, uint64_t begin_ns, uint64_t timeslices)
{
	wait_retain(place.wait);
	forget_present(timeline);
	timeline->present = (struct timed_wait){ place, .begin_ns = begin_ns, .count = 1 };
	timeline->timeslices = timeslices;
	timeline->is_blocked = true;
}

/* These threads of the kernel do the work of interrupts. */
static bool stands_for_interrupts(const struct sched_task *task)
{
	return !strncmp(task->name, "ksoftirqd/", 10) || !strncmp(task->name, "ktimers/", 8) ||
	       !strncmp(task->name, "irq/", 4) || !strncmp(task->name, "napi/", 5);
}

static void end_present(struct wait_timeline *timeline, uint64_t end_ns, const struct sched_task *waker)
{
	struct timed_wait wait = timeline->present;

	wait.ns = delta_u64(wait.begin_ns, end_ns);
	if (waker && waker->pid && !stands_for_interrupts(waker))
		wait.other = *waker;
	if (!wait.place.wait || wait.place.is_partial)
		doubt_until(timeline, end_ns);
	if (wait_retain(wait.place.wait))
		add_ended(timeline, wait);
	forget_present(timeline);
}

void wait_timeline_free(struct wait_timeline *timeline)
{
	forget_present(timeline);
	sum_ended(timeline, UINT64_MAX, UINT64_MAX);
	clear_sums(timeline);
	free(timeline->ended.items);
	free(timeline->sums.items);
	wait_weights_free(&timeline->readings);
	wait_weights_free(&timeline->earlier_readings);
}

void wait_timeline_start(struct wait_timeline *timeline, uint64_t now_ns, bool is_newborn)
{
	timeline->phase = is_newborn ? TIMELINE_RECORDED : TIMELINE_UNREAD;
	timeline->since_ns = now_ns;
	timeline->missed = 0;
	doubt_until(timeline, is_newborn ? 0 : now_ns);
}

void wait_timeline_stop(struct wait_timeline *timeline, uint64_t now_ns)
{
	if (timeline->is_blocked)
		end_present(timeline, now_ns, NULL);
	timeline->phase = TIMELINE_STOPPED;
}

/* A poll may have found the very wait that the first record ends, or else one that a record is yet to tell of. */
static void take_first(struct wait_timeline *timeline, const struct sched_record *record)
{
	if (!record->has_waited)
		forget_present(timeline);
	else if (!timeline->is_blocked || timeline->timeslices != record->timeslices)
		set_present(timeline, (struct wait_place){ 0 }, timeline->since_ns, record->timeslices);
	timeline->phase = TIMELINE_RECORDED;
}

void wait_timeline_take(struct wait_timeline *timeline, const struct sched_record *record)
{
	bool is_report = record->kind == SCHED_AWAKE;
	bool is_doubtful = record->missed > timeline->missed;

	if (timeline->phase != TIMELINE_RECORDED)
		take_first(timeline, record);
	/* A report can overtake the record of a wait, or be overtaken by it. */
	if (timeline->is_blocked && timeline->timeslices == record->timeslices && record->woken_ns)
		end_present(timeline, record->woken_ns, &record->waker);
	else if (timeline->is_blocked && record->kind != SCHED_SPARED)
		is_doubtful |= !is_report || timeline->timeslices == record->timeslices;
	if (is_doubtful) {
		forget_present(timeline);
		doubt_until(timeline, record->time_ns);
	}
	timeline->missed = max_u64(timeline->missed, record->missed);
	if (record->kind == SCHED_SPARED || (is_report && is_doubtful))
		wait_timeline_stop(timeline, record->time_ns);
}

void wait_timeline_block(struct wait_timeline *timeline, const struct block_record *record, struct wait_place place)
{
	set_present(timeline, place, record->head.time_ns, record->timeslices);
}

void wait_timeline_add_rivals(struct wait_timeline *timeline, const struct rivals_record *record, struct wait *wait)
{
	uint64_t left_ns = record->waited_ns;

	for (size_t i = 0; i <= record->count; i++) {
		struct sched_rival rival =
			i < record->count ? record->rivals[i] : (struct sched_rival){ .ns = left_ns };

		left_ns = delta_u64(rival.ns, left_ns);
		if (rival.ns)
			add_ended(timeline, (struct timed_wait){ { .wait = wait_retain(wait) },
			                                         rival.task,
			                                         delta_u64(rival.ns, record->head.time_ns),
			                                         rival.ns,
			                                         1 });
	}
}

void wait_timeline_take_poll(struct wait_timeline *timeline, struct wait_place place, uint64_t timeslices)
{
	bool is_present = timeline->is_blocked && timeline->timeslices == timeslices;

	if (place.wait && timeline->phase == TIMELINE_UNREAD)
		set_present(timeline, place, timeline->since_ns, timeslices);
	else if (place.wait && is_present && (!timeline->present.place.wait || timeline->present.place.is_partial))
		set_present(timeline, place, timeline->present.begin_ns, timeslices);
	timeline->phase = timeline->phase == TIMELINE_UNREAD ? TIMELINE_POLLED : timeline->phase;
}

static void add_with_culprit(struct wait_weights *weights, const struct timed_wait *sum, struct culprit culprit,
                             double share)
{
	struct wait model = wait_model(sum->place.wait);

	model.culprit = culprit;
	struct wait *wait = wait_create(&model);

	wait_weights_add_many(weights, wait, share * (double)sum->ns, (uint32_t)(share * sum->count + 0.5));
	wait_release(wait);
}

static bool is_on_same_object(const struct wait *a, const struct wait *b)
{
	return a->kind == b->kind && (a->object && b->object ? !strcmp(a->object, b->object) : a->object == b->object);
}

/* False if none of the readings has found a culprit for that object. */
static bool divide_by_readings(struct wait_weights *weights, const struct timed_wait *sum,
                               const struct wait_weights *readings)
{
	double whole = 0;
	bool has_culprit = false;

	for (size_t i = 0; i < readings->waits.count; i++) {
		const struct weighted_wait *reading = &readings->waits.items[i];

		if (is_on_same_object(reading->wait, sum->place.wait)) {
			whole += reading->weight;
			has_culprit |= reading->wait->culprit.role != CULPRIT_NONE;
		}
	}
	for (size_t i = 0; has_culprit && i < readings->waits.count; i++) {
		const struct weighted_wait *reading = &readings->waits.items[i];

		if (is_on_same_object(reading->wait, sum->place.wait))
			add_with_culprit(weights, sum, reading->wait->culprit, reading->weight / whole);
	}
	return has_culprit;
}

static void blame(const struct wait_timeline *timeline, const struct timed_wait *sum, struct wait_weights *weights)
{
	bool is_for_cpu = sum->place.wait->kind == WAIT_CPU;
	char name[sizeof sum->other.name + 1] = "";

	if (sum->place.has_lead && (divide_by_readings(weights, sum, &timeline->readings) ||
	                            divide_by_readings(weights, sum, &timeline->earlier_readings)))
		return;
	if (!sum->other.pid) {
		wait_weights_add_many(weights, sum->place.wait, (double)sum->ns, sum->count);
		return;
	}
	memcpy(name, sum->other.name, sizeof sum->other.name);
	struct culprit culprit = { is_for_cpu ? CULPRIT_RIVAL : CULPRIT_WAKER, sum->other.pid, sum->other.tid,
		                   shared_text_create(name), .doing = is_for_cpu ? wait_running : NULL };

	add_with_culprit(weights, sum, culprit, 1);
	shared_text_release(culprit.name);
}

static int by_length(const void *first, const void *second)
{
	return ORDER(((const struct timed_wait *)second)->ns, ((const struct timed_wait *)first)->ns);
}

static void age_readings(struct wait_timeline *timeline, uint64_t now_ns)
{
	if (!timeline->readings.waits.count && now_ns < timeline->earlier_readings_ns + readings_lifetime_ns)
		return;
	wait_weights_free(&timeline->earlier_readings);
	timeline->earlier_readings = timeline->readings;
	timeline->earlier_readings_ns = now_ns;
	timeline->readings = (struct wait_weights){ 0 };
}

bool wait_timeline_cut(struct wait_timeline *timeline, uint64_t begin_ns, uint64_t end_ns, struct wait_weights *weights)
{
	struct timed_wait *present = &timeline->present;
	bool is_exact = timeline->phase >= TIMELINE_POLLED &&
	                (!timeline->sums.count ||
	                 (timeline->summed_from_ns >= begin_ns && timeline->summed_until_ns <= end_ns));

	sum_ended(timeline, begin_ns, end_ns);
	if (timeline->is_blocked && present->begin_ns < end_ns) {
		present->ns = end_ns - present->begin_ns;
		is_exact &= present->place.wait && !present->place.is_partial;
		if (present->place.wait)
			sum_part(timeline, *present, begin_ns, end_ns);
		present->begin_ns = end_ns;
	}
	ARRAY_SORT(&timeline->sums, by_length);
	/* All places get their room in the weights first, so that only culprits can be crowded out. */
	for (size_t i = 0; i < timeline->sums.count; i++)
		is_exact &= wait_weights_add_many(weights, timeline->sums.items[i].place.wait, 0, 0);
	for (size_t i = 0; i < timeline->sums.count; i++)
		blame(timeline, &timeline->sums.items[i], weights);
	clear_sums(timeline);
	age_readings(timeline, end_ns);
	return is_exact && timeline->doubtful_until_ns <= begin_ns;
}
