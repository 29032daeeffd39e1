/*
 * Decides when a process, or the set of CPUs, is sampled, so that the cost stays within the budget. The CPU time that
 * it uses earns credit, and the cost of sampling spends it. Without credit, sampling pauses; from then on it runs in
 * windows, until one of them is cheap enough to go on. Pure arithmetic.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum sampling_phase {
	PHASE_FULL,
	PHASE_PAUSE,
	PHASE_WINDOW,
};

/* What has happened over some time. */
struct sampling_usage {
	double wall_ns, cpu_ns, cost_ns;
};

struct duty_cycle {
	enum sampling_phase phase;
	bool off_cpu; /* Then a task that uses no CPU time still needs windows. */
	double credit_ns, initial_credit_ns;
	double cost_rate; /* For each nanosecond of sampling, when it was last on. */
	struct sampling_usage in_phase;
	uint64_t first_sample_ns; /* Of the present window; or 0. For the caller to set. */
	uint64_t min_pause_ns; /* Likewise. */
	/* Since the last window that had samples: the time without sampling, and the time with it. */
	struct sampling_usage missed, seen;
};

/* Books what has happened since the last call, and returns the phase that is due. `limit` is 0 for no limit. */
enum sampling_phase duty_cycle_update(struct duty_cycle *duty_cycle, double limit, struct sampling_usage usage,
                                      uint64_t now_ns);
void duty_cycle_enter(struct duty_cycle *duty_cycle, enum sampling_phase phase);
/* How long the credit will last in a window. */
uint64_t duty_cycle_time_left_ns(const struct duty_cycle *duty_cycle);

/*
 * At the end of a window that covered `seen`: how many times its samples must be counted again, to stand for the
 * pauses too. That goes by CPU time if `sampled_cpu_ns`, what they stand for by themselves, is above 0, and otherwise
 * by wall time. A window without samples leaves its pauses to the next.
 */
double duty_cycle_window_weight(struct duty_cycle *duty_cycle, struct sampling_usage seen, double sampled_cpu_ns);
