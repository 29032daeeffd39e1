#include "src/calls/wake_timer.h"

#include "src/base/clock.h"
#include "src/base/u64.h"

/* A span that is shorter may end before anyone looks at the thread, and is taken to be blocked time. */
static const uint64_t longest_untimed_ns = 10 * NS_PER_MS;

bool wake_timer_is_running(const struct wake_timer *timer)
{
	return timer->first.time_ns;
}

void wake_timer_start(struct wake_timer *timer, struct scheduler_reading reading)
{
	timer->first = reading;
	timer->has_woken = false;
}

void wake_timer_take_span(struct wake_timer *timer, const struct blocked_span *span)
{
	if (!span->end_ns || (wake_timer_is_running(timer) && timer->has_woken))
		return;
	if (span->end_ns <= timer->first.time_ns) /* The reading may or may not include this wake-up. */
		timer->first.time_ns = 0;
	timer->has_woken = true;
	timer->before = span->before;
	if (!wake_timer_is_running(timer) && span->end_ns - span->begin_ns > longest_untimed_ns)
		timer->doubtful_ns += span->end_ns - span->begin_ns;
}

void wake_timer_stop(struct wake_timer *timer, const struct probe_hit *hit, struct scheduler_reading reading)
{
	const struct off_cpu_totals *before = &timer->before;
	const struct off_cpu_totals *after = &hit->off_cpu;
	uint64_t blocked_ns = timer->has_woken ? delta_u64(before->blocked_ns, after->blocked_ns) : 0;
	uint64_t most_ns = reading.time_ns ? delta_u64(delta_u64(before->wait_ns, after->wait_ns),
	                                               delta_u64(timer->first.wait_ns, reading.wait_ns))
	                                   : blocked_ns;
	/* If the thread has got a CPU again since the hit, it may have waited for all the time since then. */
	bool has_arrived_since = reading.arrivals - timer->first.arrivals != after->arrivals - before->arrivals;
	uint64_t later_ns = has_arrived_since ? delta_u64(hit->amounts[AMOUNT_WALL], reading.time_ns) : 0;
	uint64_t least_ns = reading.time_ns ? min_u64(delta_u64(later_ns, most_ns), blocked_ns) : 0;

	timer->moved_ns += least_ns;
	timer->doubtful_ns += min_u64(most_ns, blocked_ns) - least_ns;
	timer->first.time_ns = 0;
}

void wake_timer_correct(const struct wake_timer *timer, struct off_cpu_totals *totals)
{
	totals->wait_ns += timer->moved_ns;
	totals->blocked_ns -= timer->moved_ns;
	totals->doubtful_ns = timer->doubtful_ns;
}
