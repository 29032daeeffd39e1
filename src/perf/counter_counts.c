#include "src/perf/counter_counts.h"

#include <errno.h>

#include "src/base/clock.h"
#include "src/base/u64.h"

/*
 * For how long a thread's pinned counter has stood still since the last reading. An evicted one cannot be read, but
 * only until its thread exits; then just its time shows what happened.
 */
static uint64_t time_evicted(struct counters *counters, struct counter *counter, uint64_t clock_ns)
{
	uint64_t lead_ns = delta_u64(counter->latest.enabled_ns, counters->items[0].latest.enabled_ns);
	uint64_t evicted_ns = delta_u64(counter->clock_lead_ns, lead_ns);

	if (!counter->is_pinned || counters_are_on_cpu(counters))
		return 0;
	counter->clock_lead_ns += evicted_ns;
	/* Before Linux 6.2, the times of software and hardware counters drift apart a little at each switch. */
	return evicted_ns > clock_ns / 100 ? evicted_ns : 0;
}

/* At most how long the thread has run on these types of core. While it does, one of its groups there is running. */
static uint64_t time_on_cores(const struct counters *counters, unsigned cores)
{
	unsigned watched = 0;
	uint64_t sum_ns = 0;

	EACH_COUNTER (counter, counters) {
		if (counter->core & cores && counter->was_read && counter_is_leader(counter)) {
			watched |= counter->core;
			sum_ns += counter_gain(counter).running_ns;
		}
	}
	return cores && watched == cores ? sum_ns : UINT64_MAX;
}

/*
 * Adds a part of 0 for each type of core on which the event is 0 by definition, with the times of a counter that runs
 * there. Returns the types for which it has found none.
 */
static unsigned add_zero_parts(const struct counters *counters, const struct event *event,
                               struct counter_reading *parts, size_t *count)
{
	unsigned unknown = event->other_cores;

	EACH_COUNTER (counter, counters) {
		if (!(counter->core & unknown) || !counter->is_of_one_core_type || !counter->was_read)
			continue;
		unknown &= ~counter->core;
		parts[*count] = counter_gain(counter);
		parts[(*count)++].count = 0;
	}
	return unknown;
}

static struct count add_up_parts(struct counters *counters, const struct event *event, uint64_t clock_ns)
{
	struct counter *held[EVENT_PART_LIMIT];
	struct counter_reading parts[EVENT_PART_LIMIT];
	uint64_t evicted_ns = 0;
	size_t count = 0;

	for (unsigned part = 0; part < event->part_count; part++) {
		struct counter *counter = counters_find(counters, event->id, part);

		if (!counter)
			continue;
		if (counter->was_read) {
			evicted_ns = max_u64(evicted_ns, time_evicted(counters, counter, clock_ns));
			held[count] = counter;
			parts[count++] = counter_gain(counter);
		}
		if (counter->is_evicted || evicted_ns > clock_ns / 2) {
			counters->failures.refused_event = event->id;
			counters->failures.refusal = ENOSPC;
		}
	}
	size_t with_zeros = count;
	/* On a CPU of another type, the event has no counter of its own. */
	bool has_zeros = event->other_cores &&
	                 (count > 0 || (counters_are_on_cpu(counters) && !counters_hold(counters, event->id)));
	unsigned unknown_cores = has_zeros ? add_zero_parts(counters, event, parts, &with_zeros) : 0;

	if (with_zeros == 0)
		return counters_hold(counters, event->id) ? count_unknown(VALUE_NOT_COUNTED, clock_ns)
		                                          : (struct count){ 0 };
	bool may_scale = counters_are_on_cpu(counters) ||
	                 (count == event->part_count && !evicted_ns && !unknown_cores &&
	                  (!event->misses_some_cores ||
	                   count_missed_by_multiplexing(parts, count, time_on_cores(counters, event->missing_cores))));
	struct count sum = count_from_parts(parts, with_zeros, may_scale);

	for (size_t i = 0; i < count; i++) {
		uint64_t starved_us = held[i]->starved_us + (uint64_t)sum.missed_ns / NS_PER_US;

		held[i]->starved_us = sum.counted_ns > 0 || !may_scale ? 0 : (uint32_t)min_u64(starved_us, UINT32_MAX);
	}
	return evicted_ns ? count_add(sum, count_unknown(VALUE_NOT_COUNTED, evicted_ns)) : sum;
}

/* Each box is multiplexed, and so scaled, by itself. */
static struct count add_up_boxes(const struct counters *counters, const struct event *event, uint64_t clock_ns)
{
	struct count missing = count_unknown(VALUE_NOT_COUNTED, clock_ns);
	struct count sum = { 0 };

	EACH_COUNTER (counter, counters) {
		struct counter_reading gain = counter_gain(counter);

		if (counter->event_id == event->id)
			sum = count_add(sum, counter->was_read ? count_from_parts(&gain, 1, true) : missing);
	}
	return counters->lacks_a_box && sum.state != VALUE_NONE ? count_add(sum, missing) : sum;
}

struct count counter_counts_report(struct counters *counters, const struct event *event, uint64_t clock_ns)
{
	struct count sum =
		event->boxes ? add_up_boxes(counters, event, clock_ns) : add_up_parts(counters, event, clock_ns);

	if (event->has_counted && sum.number > 0)
		atomic_store(event->has_counted, true);
	if (event->has_counted && sum.counted_ns > 0 && !atomic_load(event->has_counted))
		return count_unknown(VALUE_NOT_COUNTED, (uint64_t)(sum.counted_ns + sum.missed_ns));
	return event->scale > 0 ? count_scale(sum, event->scale) : sum;
}
