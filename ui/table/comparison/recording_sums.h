/* One side of the comparison of two recordings: the totals of its whole target, in all and in parts, and its functions.
 */
#pragma once

#include "src/model/recorded_settings.h"
#include "src/model/source.h"
#include "ui/table/comparison/compared_figures.h"
#include "ui/table/comparison/function_sums.h"

/* Set the first group of fields, and `functions.query`; the rest starts as zeros. What they point to is borrowed. */
struct recording_sums {
	const char *path;
	const struct recorded_settings *run;
	uint64_t intervals;
	double time; /* When the first of them began, in Unix seconds. */
	bool is_part; /* They are not all that was recorded of a run. */
	const struct error *left_out; /* Why a file of its folder cannot be read; or empty. */
	struct compared_figures figures;

	struct run_totals totals;
	struct count wait; /* The time that its threads waited for a CPU. */
	struct run_totals parts[RECORDING_PARTS]; /* Without levels. Those that no interval fell into have no length. */
	struct function_sums functions;
	struct outcome outcome;
	uint64_t intervals_read;
	unsigned stretches; /* More than 1 if the totals were restarted, or the recording has several runs. */
};

/* The part of the recording that the latest interval has fallen into. */
size_t recording_sums_part(const struct recording_sums *sums);
/* Adds the next interval. The snapshot is grouped by GROUP_OF_ALL. */
void recording_sums_add_interval(struct recording_sums *sums, const struct snapshot *grouped);
/* Adds the totals of a stretch of intervals, as group_totals_finish() gives them. */
void recording_sums_add_totals(struct recording_sums *sums, const struct snapshot *grouped);

/* Whether the recording is of a command from its start to its own end, and not of some time in a program's life. */
bool recording_sums_is_whole_run(const struct recording_sums *sums);
/*
 * Half the width of the confidence interval for an amount, from how unevenly it is spread over the parts. A part whose
 * amount is NAN is left out. NAN if fewer than two parts remain.
 */
double recording_sums_margin(const struct recording_sums *sums, const double amounts[RECORDING_PARTS], double risk);
