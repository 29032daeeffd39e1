/*
 * Chooses the period of a software event, tracepoint or breakpoint that is sampled at a frequency. The kernel's own
 * choice follows the rate within a burst, and so leaves a handful of samples for thousands of events. Here the period
 * starts short, and grows only once there are enough samples. Pure arithmetic; the caller applies the period.
 */
#pragma once

#include "src/model/sampling.h"

/* Zeroed means that the period is fixed, or that the kernel adapts it. */
struct sample_period {
	uint64_t period, min_period;
	uint64_t previous, changed_ns; /* Samples from before the last change have the previous period. */
	double frequency;
	double credit; /* How many more samples may come before the period grows. */
	uint64_t credited_ns;
};

struct sample_period sample_period_start(const struct sampling *sampling, uint64_t now_ns);
/* Adapts the period to the number of new samples, kept or lost. Returns whether the period has changed. */
bool sample_period_adjust(struct sample_period *state, uint64_t samples, uint64_t now_ns);
/* The number of events that a sample taken at this moment stands for. */
uint64_t sample_period_at(const struct sample_period *state, uint64_t time_ns);
