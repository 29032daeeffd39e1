#include "src/profile/sampling/duty_cycle.h"

#include <math.h>

#include "src/base/clock.h"

static const double min_window_ns = 5e6;
/* Counted from a window's first sample. Its samples cannot go to the analyser until it ends. */
static const uint64_t max_window_ns = 150 * NS_PER_MS;
static const double max_pause_in_waits_ns = 2e9;
/* The part of the budget that is spent on windows. The estimate of the overhead can be low by half. */
static const double margin = 0.5;
/* The same off the CPU, where a burst of samples costs several times as much as the estimate says. */
static const double margin_for_waits = 0.15;
/* Credit and debt are capped at what this much CPU time earns. A long debt would hide a whole phase of a program. */
static const double saved_cpu_ns = 0.3e9, owed_cpu_ns = 0.1e9;
/* With `repays_debt`, the most that is forgiven beyond that cap: what a review that is on time can find. */
static const double max_forgiven_ns = 20e6;

static void add(struct sampling_usage *sum, struct sampling_usage more)
{
	sum->wall_ns += more.wall_ns;
	sum->cpu_ns += more.cpu_ns;
	sum->cost_ns += more.cost_ns;
}

static double max_credit_ns(const struct duty_cycle *duty_cycle, double limit)
{
	return duty_cycle->initial_credit_ns + limit * saved_cpu_ns;
}

static bool may_open(const struct duty_cycle *duty_cycle, double limit)
{
	double needed_ns = fmin(duty_cycle->cost_rate * min_window_ns, max_credit_ns(duty_cycle, limit));

	return duty_cycle->in_phase.wall_ns >= (double)duty_cycle->min_pause_ns &&
	       (duty_cycle->credit_ns >= needed_ns ||
	        (duty_cycle->off_cpu && duty_cycle->in_phase.wall_ns >= max_pause_in_waits_ns));
}

enum sampling_phase duty_cycle_update(struct duty_cycle *duty_cycle, double limit, struct sampling_usage usage,
                                      uint64_t now_ns)
{
	double spendable = duty_cycle->phase == PHASE_FULL ? 1 : duty_cycle->off_cpu ? margin_for_waits : margin;
	double earned_ns = spendable * limit * fmax(usage.cpu_ns - usage.cost_ns, 0);
	const struct sampling_usage *in_phase = &duty_cycle->in_phase;

	add(&duty_cycle->in_phase, usage);
	if (duty_cycle->phase == PHASE_PAUSE)
		add(&duty_cycle->missed, usage);
	if (limit == 0)
		return PHASE_FULL;
	duty_cycle->credit_ns =
		fmin(duty_cycle->credit_ns + earned_ns - usage.cost_ns, max_credit_ns(duty_cycle, limit));
	double forgiven_ns = fmax(-limit * owed_cpu_ns - duty_cycle->credit_ns, 0);

	if (duty_cycle->repays_debt)
		forgiven_ns = duty_cycle->phase == PHASE_PAUSE ? 0 : fmin(forgiven_ns, max_forgiven_ns);
	duty_cycle->credit_ns += forgiven_ns;
	if (duty_cycle->phase == PHASE_PAUSE)
		return may_open(duty_cycle, limit) ? PHASE_WINDOW : PHASE_PAUSE;
	if (usage.cost_ns > 0 && usage.wall_ns > 0)
		duty_cycle->cost_rate = usage.cost_ns / usage.wall_ns;
	if (duty_cycle->credit_ns < 0 && usage.cost_ns > earned_ns)
		return PHASE_PAUSE;
	if (duty_cycle->phase == PHASE_FULL || !duty_cycle->first_sample_ns ||
	    now_ns < duty_cycle->first_sample_ns + max_window_ns)
		return duty_cycle->phase;
	return in_phase->cost_ns <= limit * in_phase->cpu_ns ? PHASE_FULL : PHASE_PAUSE;
}

void duty_cycle_enter(struct duty_cycle *duty_cycle, enum sampling_phase phase)
{
	duty_cycle->phase = phase;
	duty_cycle->in_phase = (struct sampling_usage){ 0 };
	duty_cycle->first_sample_ns = 0;
	if (phase == PHASE_FULL)
		duty_cycle->missed = duty_cycle->seen = (struct sampling_usage){ 0 };
}

uint64_t duty_cycle_time_left_ns(const struct duty_cycle *duty_cycle)
{
	return (uint64_t)fmin(fmax(duty_cycle->credit_ns, 0) / fmax(duty_cycle->cost_rate, 1e-6),
	                      (double)max_window_ns);
}

double duty_cycle_window_weight(struct duty_cycle *duty_cycle, struct sampling_usage seen, double sampled_cpu_ns)
{
	add(&duty_cycle->seen, seen);
	if (!duty_cycle->first_sample_ns)
		return 0;
	/*
	 * A light thread can get a sample after far less than a period. That must not stand for more time than it used.
	 */
	double times = sampled_cpu_ns > 0 ? duty_cycle->missed.cpu_ns / fmax(duty_cycle->seen.cpu_ns, sampled_cpu_ns)
	                                  : duty_cycle->missed.wall_ns / fmax(duty_cycle->seen.wall_ns, 1);

	duty_cycle->missed = duty_cycle->seen = (struct sampling_usage){ 0 };
	return times;
}
