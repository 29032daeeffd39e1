#include "src/perf/sample_period.h"

#include <linux/perf_event.h>
#include <math.h>

#include "src/base/clock.h"
#include "src/base/u64.h"
#include "src/perf/perf.h"

enum {
	BURST_SAMPLES = 256, /* So many samples are taken at the shortest period, however fast they come. */
	SAMPLES_PER_STEP = 96, /* After the burst, the period doubles each time that so many more have come. */
	MAX_STEPS = 3, /* The most doublings in one adjustment. */
	MIN_FAULT_PERIOD = 3, /* The shortest period for page faults: every program starts with a burst of them. */
};

static const uint64_t halving_ns = 100 * NS_PER_MS;

struct sample_period sample_period_start(const struct sampling *sampling, uint64_t now_ns)
{
	struct event_code code = sampling->event.code;

	if (!sampling_has_varying_period(sampling) || !(perf_is_software(code) || code.type == PERF_TYPE_BREAKPOINT))
		return (struct sample_period){ 0 };
	bool is_of_faults = code.type == PERF_TYPE_SOFTWARE &&
	                    (code.config == PERF_COUNT_SW_PAGE_FAULTS || code.config == PERF_COUNT_SW_PAGE_FAULTS_MIN);
	uint64_t min_period = is_of_faults ? MIN_FAULT_PERIOD : 1;

	return (struct sample_period){ min_period, min_period, .frequency = (double)sampling->frequency,
		                       .credit = BURST_SAMPLES, .credited_ns = now_ns };
}

bool sample_period_adjust(struct sample_period *state, uint64_t samples, uint64_t now_ns)
{
	double earned = state->frequency * (double)delta_u64(state->credited_ns, now_ns) / NS_PER_SECOND;
	uint64_t period = state->period;

	state->credit = fmin(state->credit + earned - (double)samples, BURST_SAMPLES);
	state->credited_ns = now_ns;
	/* Odd periods do not keep step with a loop that has two or four events. */
	for (int step = 0; step < MAX_STEPS && state->credit < 0; step++) {
		period = 2 * period + 1;
		state->credit += SAMPLES_PER_STEP;
	}
	state->credit = fmax(state->credit, 0);
	if (state->credit >= BURST_SAMPLES && 2 * (double)samples < earned)
		period = max_u64(period >> min_u64(delta_u64(state->changed_ns, now_ns) / halving_ns, 32),
		                 state->min_period);
	if (!state->period || period == state->period)
		return false;
	state->previous = state->period;
	state->period = period;
	state->changed_ns = now_ns;
	return true;
}

uint64_t sample_period_at(const struct sample_period *state, uint64_t time_ns)
{
	return time_ns < state->changed_ns ? state->previous : state->period;
}
