#include "src/collect/interval_timer.h"

#include "src/base/clock.h"
#include "src/base/u64.h"

static const uint64_t steady_ns = 200 * NS_PER_MS;

static void set_due(struct interval_timer *schedule, uint64_t due_ns)
{
	schedule->due_ns = min_u64(due_ns, schedule->limit_ns);
}

void interval_timer_start(struct interval_timer *schedule, uint64_t now_ns)
{
	const struct timing *timing = &schedule->timing;
	bool quick = timing->first_interval_ns && timing->first_interval_ns < timing->interval_ns;

	schedule->begin_ns = now_ns;
	schedule->limit_ns = timing->duration_ns ? now_ns + timing->duration_ns : UINT64_MAX;
	set_due(schedule, now_ns + (quick ? timing->first_interval_ns : timing->interval_ns));
}

bool interval_timer_advance(struct interval_timer *schedule, uint64_t now_ns)
{
	uint64_t interval_ns = schedule->timing.interval_ns;
	/* Keep the beat, but never make up for a stall with a burst of short intervals. */
	bool stalled = delta_u64(schedule->due_ns, now_ns) > interval_ns / 2;

	schedule->begin_ns = now_ns;
	set_due(schedule, (stalled ? now_ns : schedule->due_ns) + interval_ns);
	return ++schedule->completed != schedule->timing.intervals && now_ns < schedule->limit_ns;
}

void interval_timer_postpone(struct interval_timer *schedule, uint64_t now_ns)
{
	set_due(schedule, now_ns + schedule->timing.interval_ns);
}

void interval_timer_hasten(struct interval_timer *schedule)
{
	if (schedule->begin_ns + steady_ns < schedule->due_ns)
		schedule->due_ns = schedule->begin_ns + steady_ns;
}

void interval_timer_set_interval(struct interval_timer *schedule, uint64_t interval_ns)
{
	schedule->timing.interval_ns = interval_ns;
	set_due(schedule, schedule->begin_ns + interval_ns);
}
