#include "src/model/sampling.h"

#include <linux/perf_event.h>

#include "src/base/clock.h"

const char *const sampling_stack_names[STACKS_COUNT] = { "auto", "none", "fp", "dwarf" };
const char *const sampling_on_full_names[ON_FULL_COUNT] = { "drain", "restart", "stop" };

const char *sampling_subject(const struct sampling *sampling)
{
	if (sampling->wall)
		return "wall time";
	return sampling->off_cpu ? "waits" : sampling->of_syscalls ? "system calls" : sampling->event.name;
}

bool sampling_has_waits(const struct sampling *sampling)
{
	return sampling->off_cpu || sampling->wall;
}

bool sampling_has_varying_period(const struct sampling *sampling)
{
	return sampling->frequency && !sampling->event.is_clock;
}

uint64_t sampling_period(const struct sampling *sampling)
{
	return sampling->frequency ? NS_PER_SECOND / sampling->frequency : sampling->period;
}

bool sampling_measures_time(const struct sampling *sampling)
{
	struct event_code code = sampling->event.code;
	uint32_t generic = (uint32_t)code.config; /* The upper half of the config can select a type of core. */

	if (sampling->has_no_event)
		return false;
	return sampling->event.is_clock ||
	       (code.type == PERF_TYPE_HARDWARE &&
	        (generic == PERF_COUNT_HW_CPU_CYCLES || generic == PERF_COUNT_HW_REF_CPU_CYCLES));
}

bool sampling_is_scaled(const struct sampling *sampling, const struct sampling_status *status)
{
	/* With ON_FULL_DRAIN, only the budget stops an event. */
	return sampling->on_full == ON_FULL_DRAIN && status->counts.stopped_ns > 0;
}
