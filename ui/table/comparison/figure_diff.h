/*
 * Compares the figures of two recordings. One run of each cannot show how much runs differ by chance, so the intervals
 * rest on an allowance for that, by the kind of figure. For rates they also take in how unsteady each recording was.
 */
#pragma once

#include "ui/table/comparison/recording_sums.h"

enum {
	DIFF_OLD,
	DIFF_NEW,
	DIFF_SIDES,
};

#define DIFF_USUAL_NOISE 0.05

/* How two recordings are set against each other. */
struct diff_basis {
	const struct recording_sums *sides[DIFF_SIDES];
	bool is_of_rates; /* The longer is scaled to the length of the shorter. Otherwise their totals are compared. */
	double time_noise; /* The standard deviation of a time from run to run, as a share of it. */
	double risk; /* The part of COMPARISON_RISK that the figures get together, and the functions likewise. */
};

/* The `time_noise` to assume. It grows with the runs' waits for a CPU, as rivals for a CPU also take its caches. */
double figure_diff_usual_noise(const struct diff_basis *basis);
/* What a side's totals are multiplied by. */
double figure_diff_scale(const struct diff_basis *basis, size_t side);
/* An amount multiplied by a scale, which makes it an estimate unless the scale is nearly 1. */
struct count figure_diff_scaled(struct count amount, double scale);
/* The standard deviation of an event's count from run to run, as a share of it. NULL stands for a time. */
double figure_diff_noise(const struct diff_basis *basis, const struct event *event);

/*
 * Compares the figures that both sides have, and returns how many those are. Their figures are the new side's. Adds
 * owned notices about the others.
 */
size_t figure_diff_compare(const struct diff_basis *basis, struct figure_comparison comparisons[COMPARED_LIMIT],
                           struct vector *notices);
