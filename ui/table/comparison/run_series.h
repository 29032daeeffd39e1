/*
 * The figures of repeated runs, and their statistics. Commands take turns: a round has one run of each, so a machine
 * that slows down meanwhile treats all alike, and two runs of one round make a pair.
 */
#pragma once

#include "ui/table/comparison/compared_figures.h"

/* Set `figures` and `commands`; the rest starts as zeros. */
struct run_series {
	const struct compared_figures *figures;
	size_t commands, rounds;
	ARRAY(struct count) values; /* By round, then by command, then by figure. */
};

/* One figure of one command over all rounds. */
struct figure_spread {
	const struct compared_figure *figure;
	unsigned command, runs; /* Commands are numbered from 1. */
	struct count state; /* How well the worst run knew the figure. `spread` is valid only if that is known. */
	struct spread spread;
};

/* Adds a round: the totals of each command. */
void run_series_add(struct run_series *series, const struct run_totals *totals);
void run_series_free(struct run_series *series);

/* The functions below count commands and rounds from 0, and need at least one round. */
const struct count *run_series_run(const struct run_series *series, size_t round, size_t command);
struct figure_spread run_series_spread(const struct run_series *series, size_t command, size_t figure);
/* Fills in a comparison with the first command for each figure. All intervals of a series hold together. */
void run_series_compare(const struct run_series *series, size_t command,
                        struct figure_comparison comparisons[COMPARED_LIMIT]);
/* How many runs took far longer than the others, and whether the first is among them. */
size_t run_series_outliers(const struct run_series *series, size_t command, bool *has_first);
