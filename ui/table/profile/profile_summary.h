/* What is said in words about a profile, the same on the screen and in a report: what was sampled and what was not. */
#pragma once

#include "ui/table/profile/hotspots.h"

/* Follows "stacks": why some lack their outer frames, and the remedy. */
#define PROFILE_SUMMARY_CUT_STACKS                                                                                     \
	"are deeper than their copy, or pass through code without unwind rules; build with -fno-omit-frame-pointer"

/* The share of the CPU time during which sampling was on. */
struct count profile_summary_coverage(const struct profile *profile);
/* Whether chance alone can move a share by some ten points. */
bool profile_summary_has_too_few(const struct profile *profile);

/*
 * Both add phrases, which the caller frees: what was sampled and what was missed; and how the buffers fared. Beside a
 * part of the profile, the number of all samples and the share of complete stacks would mislead, so they are optional.
 */
void profile_summary_samples(const struct profile *profile, bool with_totals, struct vector *phrases);
void profile_summary_buffers(const struct profile *profile, struct vector *phrases);
/* Adds sentences with a cause and a remedy, which the caller frees: on losses, and on hot code without names or lines.
 */
void profile_summary_advice(const struct profile *profile, enum profile_grouping by, struct vector *advice);

/* Counts a datum's samples by the level of memory that had it. False, and all 0, if the hardware does not tell. */
bool profile_summary_count_levels(const struct profile *profile, const struct profile_query *query,
                                  const struct hotspot *row, double samples[LEVEL_COUNT]);
/* A datum's mean latency and its levels of memory in words; empty if neither is known. */
void profile_summary_datum(const struct profile *profile, const struct profile_query *query, const struct hotspot *row,
                           char *text, size_t size);
