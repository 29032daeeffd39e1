/* Works out an event's count from the readings of its counters. Only for counters.c, with which it shares helpers. */
#pragma once

#include "src/perf/counters.h"

#define EACH_COUNTER(item, set)                                                                                        \
	for (struct counter * (item) = (set)->items; (item) < (set)->items + (set)->count; (item)++)

static inline bool counter_is_leader(const struct counter *counter)
{
	return counter->fd == counter->leader_fd;
}

static inline bool counters_are_on_cpu(const struct counters *counters)
{
	return counters->place.cpu >= 0;
}

/* Passes over a counter that is leaving. */
static inline struct counter *counters_find(const struct counters *counters, unsigned event_id, unsigned part)
{
	EACH_COUNTER (counter, counters)
		if (counter->event_id == event_id && counter->part == part && !counter->is_leaving)
			return counter;
	return NULL;
}

static inline struct counter_reading counter_gain(const struct counter *counter)
{
	return count_between(counter->reported, counter->latest);
}

/* What the event has gained since the last counters_read(), in which time the clock has gained `clock_ns`. */
struct count counter_counts_report(struct counters *counters, const struct event *event, uint64_t clock_ns);
