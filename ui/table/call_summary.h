/* What is said in words about measured calls, the same on the screen and in a text report. */
#pragma once

#include "src/model/calls.h"

enum {
	CALL_COMPARISON_SIZE = 512
};

/*
 * These add phrases, which the caller frees. The first tells what is probed and at what overhead, the second how many
 * calls were measured, skipped, abandoned or lost.
 */
void call_summary_probes(const struct call_stats *stats, size_t function, struct vector *phrases);
void call_summary_counts(const struct call_stats *stats, const struct call_counts *counts, struct vector *phrases);
/* Says why a function has had no probes by the end of a run. The message is empty if it has had some. */
void call_summary_refusal(const struct call_stats *stats, size_t function, struct error *why);

/*
 * How a call differs from the median call, as in "93x: on CPU, +64 faults"; empty if it is not much slower. After the
 * first clause, only as many are added as fit in `width` terminal cells.
 */
void call_summary_compare(const struct call_stats *stats, const struct call *call, int width,
                          char text[CALL_COMPARISON_SIZE]);
