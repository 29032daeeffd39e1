#include "src/profile/sampling/duty_cycle.h"

#include <math.h>

#include "src/base/clock.h"

static const double shortest_window_ns = 5e6;
/* After its first sample. Until a window ends, its samples cannot be passed on. */
static const uint64_t longest_window_ns = 150 * NS_PER_MS;
static const double longest_pause_in_waits_ns = 2e9;
/* The part of the allowance that is spent on windows, since the estimate can be low by half. */
static const double margin = 0.5;
/* A sample at each context switch costs several times as much in a burst as the estimate says. */
static const double margin_for_waits = 0.15;
/* The CPU time whose allowance can be saved up, and can be owed. A long debt would hide a whole phase of a program. */
static const double saved_cpu_ns = 0.3e9, owed_cpu_ns = 0.1e9;

static void add(struct sampling_usage *sum, struct sampling_usage more)
{
	sum->wall_ns += more.wall_ns;
	sum->cpu_ns += more.cpu_ns;
	sum->cost_ns += more.cost_ns;
}

static double most_credit_ns(const struct duty_cycle *windows, double allowance)
{
	return windows->first_credit_ns + allowance * saved_cpu_ns;
}

static bool may_open(const struct duty_cycle *windows, double allowance)
{
	double needed_ns = fmin(windows->cost_rate * shortest_window_ns, most_credit_ns(windows, allowance));

	return windows->in_phase.wall_ns >= (double)windows->shortest_pause_ns &&
	       (windows->credit_ns >= needed_ns ||
	        (windows->measures_waits && windows->in_phase.wall_ns >= longest_pause_in_waits_ns));
}

enum sampling_phase duty_cycle_review(struct duty_cycle *windows, double allowance, struct sampling_usage spending,
                                      uint64_t now_ns)
{
	double spendable = windows->phase == PHASE_FULL ? 1 : windows->measures_waits ? margin_for_waits : margin;
	double earned_ns = spendable * allowance * fmax(spending.cpu_ns - spending.cost_ns, 0);
	const struct sampling_usage *in_phase = &windows->in_phase;

	add(&windows->in_phase, spending);
	if (windows->phase == PHASE_PAUSE)
		add(&windows->missed, spending);
	if (allowance == 0)
		return PHASE_FULL;
	windows->credit_ns =
		fmin(windows->credit_ns + earned_ns - spending.cost_ns, most_credit_ns(windows, allowance));
	windows->credit_ns = fmax(windows->credit_ns, -allowance * owed_cpu_ns);
	if (windows->phase == PHASE_PAUSE)
		return may_open(windows, allowance) ? PHASE_WINDOW : PHASE_PAUSE;
	if (spending.cost_ns > 0 && spending.wall_ns > 0)
		windows->cost_rate = spending.cost_ns / spending.wall_ns;
	if (windows->credit_ns < 0 && spending.cost_ns > earned_ns)
		return PHASE_PAUSE;
	if (windows->phase == PHASE_FULL || !windows->first_sample_ns ||
	    now_ns < windows->first_sample_ns + longest_window_ns)
		return windows->phase;
	return in_phase->cost_ns <= allowance * in_phase->cpu_ns ? PHASE_FULL : PHASE_PAUSE;
}

void duty_cycle_enter(struct duty_cycle *windows, enum sampling_phase phase)
{
	windows->phase = phase;
	windows->in_phase = (struct sampling_usage){ 0 };
	windows->first_sample_ns = 0;
	if (phase == PHASE_FULL)
		windows->missed = windows->seen = (struct sampling_usage){ 0 };
}

uint64_t duty_cycle_time_left_ns(const struct duty_cycle *windows)
{
	return (uint64_t)fmin(fmax(windows->credit_ns, 0) / fmax(windows->cost_rate, 1e-6), (double)longest_window_ns);
}

double duty_cycle_settle(struct duty_cycle *windows, struct sampling_usage seen, double sampled_cpu_ns)
{
	add(&windows->seen, seen);
	if (!windows->first_sample_ns)
		return 0;
	/* A light thread can get a sample after far less than a period, which must not stand for more than was used. */
	double times = sampled_cpu_ns > 0 ? windows->missed.cpu_ns / fmax(windows->seen.cpu_ns, sampled_cpu_ns)
	                                  : windows->missed.wall_ns / fmax(windows->seen.wall_ns, 1);

	windows->missed = windows->seen = (struct sampling_usage){ 0 };
	return times;
}
