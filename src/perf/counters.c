#include "src/perf/counters.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <time.h>
#include <unistd.h>

#include "src/base/alloc.h"
#include "src/os/fd_limit.h"
#include "src/os/sysfs.h"
#include "src/perf/counter_counts.h"
#include "src/perf/slots.h"

/* Twice the slowest tick, at which the kernel gives the next group its turn. */
static const uint32_t turn_us = 20000;

static bool inherits_only_software(const struct counters *counters)
{
	return counters->inherit && !counters->inherits_all;
}

bool counters_hold(const struct counters *counters, unsigned event_id)
{
	EACH_COUNTER (counter, counters)
		if (counter->event_id == event_id)
			return true;
	return false;
}

static bool has_own_counter(const struct event *event)
{
	return event->via_perf && event->figure != FIGURE_CPU_NS;
}

bool counters_inherit(const struct event *event)
{
	return has_own_counter(event) && perf_is_software(event->code);
}

static unsigned parts_to_open(const struct event *event, bool inherited)
{
	if (!(inherited ? counters_inherit(event) : has_own_counter(event)))
		return 0;
	return event->boxes ? event->box_count : event->part_count;
}

static const struct event_part *part_of(const struct event *event, unsigned part)
{
	return event->boxes ? &event->boxes[part] : &event->parts[part];
}

long counters_growth(const struct event_list *from, const struct event_list *to, bool inherited)
{
	long growth = 0;

	for (size_t i = 0; i < to->count; i++)
		growth += parts_to_open(&to->events[i], inherited);
	for (size_t i = 0; i < from->count; i++)
		growth -= parts_to_open(&from->events[i], inherited);
	return growth;
}

unsigned counters_in_a_session(const struct event_list *events)
{
	unsigned count = 0;

	for (size_t i = 0; i < events->count; i++)
		count += parts_to_open(&events->events[i], false);
	return count;
}

static bool open_counter(struct counters *counters, struct counter counter, struct perf_event_attr attributes)
{
	attributes.read_format |= PERF_FORMAT_GROUP;
	attributes.disabled = counter.leader_fd < 0;
	attributes.enable_on_exec = counter.leader_fd < 0 && counters->at_exec;
	attributes.inherit = counters->inherit;
	attributes.inherit_thread = counters->inherit_thread;
	/* Task events are stamped with pfmtop's clock, and the clock's group must agree with it. */
	attributes.use_clockid = attributes.type == PERF_TYPE_SOFTWARE && counters->has_task_events;
	attributes.clockid = attributes.use_clockid ? CLOCK_MONOTONIC : 0;
	counter.fd = fd_limit_admit(perf_open(&attributes, counters->place, counter.leader_fd));
	if (counter.fd < 0)
		return false;
	counter.leader_fd = counter.leader_fd < 0 ? counter.fd : counter.leader_fd;
	counters->items = alloc_resize(counters->items, counters->count + 1, sizeof counter);
	counters->items[counters->count++] = counter;
	return true;
}

/* The group that a part can join, or -1. A group that is running takes no more. */
static int find_leader(const struct counters *counters, const struct event_list *events, const struct event *event,
                       const struct event_part *part)
{
	/* Reading an inherited group fails while a child holds only a part of it. */
	if (inherits_only_software(counters) || part->code.pinned)
		return -1;
	if (event->code.type == PERF_TYPE_SOFTWARE && !event->group)
		return counters->items[0].is_started || counters_are_on_cpu(counters) ? -1 : counters->items[0].fd;
	EACH_COUNTER (counter, counters) {
		int position = event->group && !counter->is_started ? event_list_find(events, counter->event_id) : -1;
		const struct event *other = position < 0 ? NULL : &events->events[position];

		if (other && other->group == event->group && strcmp(other->parts[counter->part].pmu, part->pmu) == 0)
			return counter->leader_fd;
	}
	return -1;
}

/* Opens a part's counter, by itself if its group does not take it. False, with errno set, on a refusal. */
static bool open_part(struct counters *counters, const struct event_list *events, const struct event *event,
                      unsigned number, bool grouped)
{
	const struct event_part *part = part_of(event, number);
	struct perf_event_attr attributes = perf_attributes(part->code, event->is_clock ? CLOCK_SCOPE : event->scope);
	struct counter alone = { event->id,
		                 number,
		                 part->core,
		                 .leader_fd = -1,
		                 .is_pinned = part->code.pinned && event->uses_core_counter,
		                 .is_of_one_core_type = event->other_cores != 0 };
	struct counter member = alone;

	if (grouped || (event->uses_core_counter && slots_must_lead(part->code)))
		member.leader_fd = find_leader(counters, events, event, part);
	return (member.leader_fd >= 0 && open_counter(counters, member, attributes)) ||
	       open_counter(counters, alone, attributes);
}

/* Opens those of the event's counters that are missing, and updates `refusal` as open_missing() returns it. */
static void open_event(struct counters *counters, const struct event_list *events, const struct event *event,
                       bool grouped, int *refusal)
{
	for (unsigned i = 0; i < parts_to_open(event, inherits_only_software(counters)); i++) {
		if (counters_find(counters, event->id, i) ||
		    (counters_are_on_cpu(counters) && !sysfs_pmu_serves(part_of(event, i)->pmu, counters->place.cpu)) ||
		    open_part(counters, events, event, i, grouped) || *refusal == EMFILE)
			continue;
		counters->failures.refusal = *refusal = errno;
		counters->failures.refused_event = event->id;
		counters->lacks_a_box |= event->boxes != NULL;
	}
}

/*
 * Opens the counters that `events` lack, and leaves them disabled. Returns the last refusal, of which running out of
 * descriptors outweighs the others.
 */
static int open_missing(struct counters *counters, const struct event_list *events, bool grouped)
{
	int refusal = 0;

	/* A group's first counter leads it, so Intel's slots go first. */
	for (int of_slots = 1; of_slots >= 0; of_slots--)
		for (const struct event *event = events->events; event < events->events + events->count; event++)
			if (slots_event_has_part(event, slots_is_leader) == of_slots)
				open_event(counters, events, event, grouped, &refusal);
	return refusal;
}

static void read_group(struct counters *counters, struct counter *leader)
{
	struct {
		uint64_t members, enabled_ns, running_ns, counts[1 + EVENT_LIMIT];
	} group = { 0 };
	size_t member = 0;
	ssize_t size = leader->is_evicted ? 0 : read(leader->fd, &group, sizeof group);

	leader->is_evicted = size == 0 && leader->is_pinned;
	if (size <= 0)
		return;
	for (struct counter *counter = leader; counter < counters->items + counters->count; counter++) {
		if (counter->leader_fd != leader->fd)
			continue;
		counter->was_read = member < group.members;
		if (counter->was_read)
			counter->latest =
				(struct counter_reading){ group.counts[member++], group.enabled_ns, group.running_ns };
		else /* The kernel dissolves the groups of a CPU that goes offline. */
			counter->leader_fd = counter->fd;
	}
}

static void start_new(struct counters *counters)
{
	EACH_COUNTER (counter, counters) {
		if (!counter->is_started && counter_is_leader(counter) && !counters->at_exec)
			ioctl(counter->fd, PERF_EVENT_IOC_ENABLE, 0);
		if (!counter->is_started && counter->is_pinned) {
			read_group(counters, &counters->items[0]);
			counter->clock_lead_ns = counters->items[0].latest.enabled_ns;
		}
		counter->is_started = true;
	}
	counters->at_exec = false;
}

static bool has_clock(const struct counters *counters)
{
	return counters->count > 0 && counters->items[0].event_id == COUNTERS_CLOCK_ID;
}

/* Any counter of a thread is enabled for just as long as the thread runs. */
static uint64_t unreported_clock_ns(const struct counters *counters)
{
	struct counter_reading unreported = counter_gain(&counters->items[0]);

	return has_clock(counters) ? unreported.count : unreported.enabled_ns;
}

int counters_open_clock(struct counters *counters)
{
	struct perf_event_attr attributes = perf_attributes(perf_task_clock(), CLOCK_SCOPE);

	if (has_clock(counters))
		return 0;
	if (counters_are_on_cpu(counters))
		attributes.config = PERF_COUNT_SW_CPU_CLOCK;
	attributes.task = attributes.comm = attributes.watermark = counters->has_task_events;
	attributes.wakeup_watermark = counters->has_task_events;
	if (!open_counter(counters, (struct counter){ .event_id = COUNTERS_CLOCK_ID, .leader_fd = -1 }, attributes))
		return errno;
	struct counter clock = counters->items[counters->count - 1];

	memmove(counters->items + 1, counters->items, (counters->count - 1) * sizeof clock);
	counters->items[0] = clock;
	return 0;
}

void counters_drop_clock(struct counters *counters)
{
	if (!has_clock(counters) || counters->count < 2)
		return;
	EACH_COUNTER (counter, counters)
		if (counter->is_pinned) /* Only the clock tells when it has been evicted. */
			return;
	int clock_fd = counters->items[0].fd;

	close(clock_fd);
	memmove(counters->items, counters->items + 1, --counters->count * sizeof *counters->items);
	EACH_COUNTER (counter, counters) /* The kernel lets each member of the clock's group go on by itself. */
		if (counter->leader_fd == clock_fd)
			counter->leader_fd = counter->fd;
}

bool counters_start(struct counters *counters, const struct event_list *events)
{
	if (open_missing(counters, events, true) == EMFILE)
		return false;
	start_new(counters);
	return true;
}

void counters_close(struct counters *counters)
{
	while (counters->count)
		close(counters->items[--counters->count].fd);
	free(counters->items);
}

/* Closes the counters that are leaving. One that has a successor passes on what it has not reported. */
static void close_leaving(struct counters *counters)
{
	size_t kept = 0;

	EACH_COUNTER (counter, counters) {
		struct counter *successor =
			counter->is_leaving ? counters_find(counters, counter->event_id, counter->part) : NULL;

		/* Unsigned, so a baseline below zero adds to the next reading. */
		if (successor)
			successor->reported = count_between(counter->latest, counter->reported);
	}
	EACH_COUNTER (counter, counters) {
		if (counter->is_leaving)
			close(counter->fd);
		else
			counters->items[kept++] = *counter;
	}
	counters->count = kept;
}

/* Opens, swaps, then closes, so that an event which moves to another group misses only microseconds. */
static bool replace_leaving(struct counters *counters, const struct event_list *events, bool grouped)
{
	int refusal = open_missing(counters, events, grouped);

	EACH_COUNTER (counter, counters)
		if (counter->is_leaving && counter_is_leader(counter))
			ioctl(counter->fd, PERF_EVENT_IOC_DISABLE, 0);
	start_new(counters);
	EACH_COUNTER (counter, counters)
		if (counter->is_leaving && counter_is_leader(counter))
			read_group(counters, counter);
	close_leaving(counters);
	if (refusal == EMFILE || refusal == ENOSPC) { /* The old ones have made room. */
		counters->failures.refused_event = 0;
		refusal = open_missing(counters, events, grouped);
		start_new(counters);
	}
	return refusal != EMFILE;
}

bool counters_switch(struct counters *counters, const struct event_list *from, const struct event_list *to)
{
	counters->failures.refused_event = 0;
	EACH_COUNTER (counter, counters)
		counter->is_leaving =
			counter->event_id != COUNTERS_CLOCK_ID && !event_list_keeps(from, to, counter->event_id);
	return replace_leaving(counters, to, true);
}

/* Whether the counter leads others that have waited in vain for longer than all groups' turns take. */
static bool leads_starved_group(const struct counters *counters, const struct counter *leader)
{
	if (!counter_is_leader(leader) || leader->starved_us <= turn_us * counters->count)
		return false;
	EACH_COUNTER (counter, counters)
		if (counter != leader && counter->leader_fd == leader->fd)
			return true;
	return false;
}

void counters_split_starved_groups(struct counters *counters, const struct event_list *events)
{
	bool found = false;

	EACH_COUNTER (leader, counters) {
		if (!leads_starved_group(counters, leader))
			continue;
		found = true;
		EACH_COUNTER (counter, counters)
			counter->is_leaving |= counter->leader_fd == leader->fd;
	}
	if (!found)
		return;
	struct event_list *held = event_list_create();

	for (size_t i = 0; i < events->count; i++)
		if (counters_hold(counters, events->events[i].id))
			held->events[held->count++] = events->events[i];
	replace_leaving(counters, held, false);
	event_list_release(held);
	counters->failures.has_split = true;
}

uint64_t counters_read(struct counters *counters, const struct event_list *events, struct count *counts)
{
	EACH_COUNTER (counter, counters)
		counter->was_read = false;
	EACH_COUNTER (counter, counters)
		if (counter_is_leader(counter))
			read_group(counters, counter);
	uint64_t clock_ns = unreported_clock_ns(counters);

	for (size_t i = 0; i < events->count; i++)
		counts[i] = count_add(counts[i], counter_counts_report(counters, &events->events[i], clock_ns));
	EACH_COUNTER (counter, counters)
		if (counter->was_read || counter == counters->items)
			counter->reported = counter->latest;
	return clock_ns;
}

bool counters_are_ticking(struct counters *counters)
{
	read_group(counters, &counters->items[0]);
	return unreported_clock_ns(counters) > 0;
}
