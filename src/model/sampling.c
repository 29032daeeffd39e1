#include "src/model/sampling.h"

#include "src/base/clock.h"

const char *const sampling_stack_names[STACKS_COUNT] = { "auto", "none", "fp", "dwarf" };
const char *const sampling_on_full_names[ON_FULL_COUNT] = { "drain", "restart", "stop" };

bool sampling_has_varying_period(const struct sampling *sampling)
{
	return sampling->frequency && !sampling->event.is_clock;
}

uint64_t sampling_period(const struct sampling *sampling)
{
	return sampling->frequency ? NS_PER_SECOND / sampling->frequency : sampling->period;
}
