#include "src/perf/probes/off_cpu_clock.h"

#include "src/base/clock.h"
#include "src/base/u64.h"

struct blocked_span off_cpu_clock_switch(struct off_cpu_clock *clock, const struct perf_event_header *record,
                                         uint64_t time_ns)
{
	if (record->misc & PERF_RECORD_MISC_SWITCH_OUT) {
		bool is_preempted = record->misc & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT;

		clock->preempted_since_ns = is_preempted ? time_ns : 0;
		clock->blocked_since_ns = is_preempted ? 0 : time_ns;
		return (struct blocked_span){ clock->running_since_ns, clock->blocked_since_ns, 0, clock->totals };
	}
	struct blocked_span span = { clock->running_since_ns, clock->blocked_since_ns, time_ns, clock->totals };

	clock->totals.arrivals++;
	clock->totals.wait_ns += clock->preempted_since_ns ? delta_u64(clock->preempted_since_ns, time_ns) : 0;
	clock->totals.blocked_ns += clock->blocked_since_ns ? delta_u64(clock->blocked_since_ns, time_ns) : 0;
	clock->running_since_ns = time_ns;
	clock->preempted_since_ns = clock->blocked_since_ns = 0;
	return span;
}

struct blocked_span off_cpu_clock_convert(struct blocked_span span)
{
	return (struct blocked_span){ span.running_since_ns ? clock_from_perf(span.running_since_ns) : 0,
		                      clock_from_perf(span.begin_ns), span.end_ns ? clock_from_perf(span.end_ns) : 0,
		                      span.before };
}
