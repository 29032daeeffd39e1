/*
 * Decides when one process, or the set of CPUs, is sampled, so that the overhead stays within the budget. It is a token
 * bucket: the CPU time that the process uses earns credit, and the overhead of sampling spends it. Without credit,
 * sampling pauses. From then on it runs in windows, until one of them is cheap enough to go on. Pure arithmetic.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum sampling_phase {
	/* Sampling all the time; paused between windows; sampling in a window. */
	PHASE_FULL,
	PHASE_PAUSE,
	PHASE_WINDOW,
};

/* A span of wall time, the CPU time used in it, and how much of that was the overhead of sampling. */
struct sampling_usage {
	double wall_ns, cpu_ns, cost_ns;
};

struct duty_cycle {
	enum sampling_phase phase;
	/* In an off-CPU profile, a task that uses no CPU time, and so earns nothing, still needs windows. */
	bool off_cpu;
	/* No sampling rate bounds the overhead, so a review that comes late can find a large debt. */
	bool repays_debt;
	double credit_ns, initial_credit_ns;
	double cost_rate; /* The overhead for each nanosecond of wall time, when sampling was last on. */
	/* The usage since the present phase began. */
	struct sampling_usage in_phase;
	uint64_t first_sample_ns; /* When the open window's first sample was taken; or 0. The caller sets it. */
	uint64_t min_pause_ns; /* The shortest pause between windows. The caller sets it. */
	/* Since the last window that had samples: the time without sampling, and the time with it. */
	struct sampling_usage missed, seen;
};

/*
 * Accounts for the usage since the last call, and returns the phase that is due; the caller then enters it. `limit` is
 * the share of CPU time that sampling may take, or 0 for no limit.
 */
enum sampling_phase duty_cycle_update(struct duty_cycle *duty_cycle, double limit, struct sampling_usage usage,
                                      uint64_t now_ns);
void duty_cycle_enter(struct duty_cycle *duty_cycle, enum sampling_phase phase);
/* For how long the credit will last in the open window. */
uint64_t duty_cycle_time_left_ns(const struct duty_cycle *duty_cycle);

/*
 * Returns the extra weight that the samples of a window need in order to stand for the pauses too. Call at the window's
 * end; `seen` is what it covered. The weight goes by CPU time if `sampled_cpu_ns`, the CPU time that the samples stand
 * for by themselves, is above 0, and otherwise by wall time. If a window has no samples, the next one stands for its
 * pauses.
 */
double duty_cycle_window_weight(struct duty_cycle *duty_cycle, struct sampling_usage seen, double sampled_cpu_ns);
