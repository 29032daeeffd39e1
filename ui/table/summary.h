/* What must be said beside a profile's rows, on the screen and in print. */
#pragma once

#include "ui/table/hotlist.h"

#define SUMMARY_CUT_STACKS                                                                                             \
	"are deeper than their copy, or pass through code without unwind rules; build with -fno-omit-frame-pointer"

/* The share of the CPU time during which sampling was on. */
struct count summary_coverage(const struct profile *profile);
/* Whether chance alone can move a share by some ten points. */
bool summary_has_too_few(const struct profile *profile);

/* Add owned phrases: what was sampled and what was missed; and how the buffers fared. */
void summary_of_samples(const struct profile *profile, struct vector *phrases);
void summary_of_buffers(const struct profile *profile, struct vector *phrases);
/* Adds owned sentences, each with a cause and a remedy: on what was lost, and on busy modules without names or lines.
 */
void summary_advise(const struct profile *profile, enum row_by by, struct vector *advice);

/* Where a datum's samples found it. False, and all 0, if the hardware has not told. */
bool summary_count_levels(const struct profile *profile, const struct lens *lens, const struct hot_row *row,
                          double samples[LEVEL_COUNT]);
/* Its mean latency and those levels in words; empty if there are none. */
void summary_of_datum(const struct profile *profile, const struct lens *lens, const struct hot_row *row, char *text,
                      size_t size);
