/* What must be said beside a profile's rows, on the screen and in print. */
#pragma once

#include "ui/table/profile/hotspots.h"

#define PROFILE_SUMMARY_CUT_STACKS                                                                                     \
	"are deeper than their copy, or pass through code without unwind rules; build with -fno-omit-frame-pointer"

/* The share of the CPU time during which sampling was on. */
struct count profile_summary_coverage(const struct profile *profile);
/* Whether chance alone can move a share by some ten points. */
bool profile_summary_has_too_few(const struct profile *profile);

/* Add owned phrases: what was sampled and what was missed; and how the buffers fared. */
void profile_summary_samples(const struct profile *profile, struct vector *phrases);
void profile_summary_buffers(const struct profile *profile, struct vector *phrases);
/* Adds owned sentences, each with a cause and a remedy: on what was lost, and on busy modules without names or lines.
 */
void profile_summary_advice(const struct profile *profile, enum profile_grouping by, struct vector *advice);

/* Where a datum's samples found it. False, and all 0, if the hardware has not told. */
bool profile_summary_count_levels(const struct profile *profile, const struct profile_query *query,
                                  const struct hotspot *row, double samples[LEVEL_COUNT]);
/* Its mean latency and those levels in words; empty if there are none. */
void profile_summary_datum(const struct profile *profile, const struct profile_query *query, const struct hotspot *row,
                           char *text, size_t size);
