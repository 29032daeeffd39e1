/* What is said in words about a profile, the same on the screen and in a report: what was sampled and what was not. */
#pragma once

#include "ui/table/profile/hotspots.h"

/* The end of a sentence that begins "... stacks ": why they lack their outer frames, and the remedy. */
#define PROFILE_SUMMARY_CUT_STACKS                                                                                     \
	"are deeper than their copy, or pass through code without unwind rules; build with -fno-omit-frame-pointer"
#define PROFILE_SUMMARY_UNREAD_CALLERS                                                                                 \
	"are of Python calls too brief or too rare for their callers to be read; profile CPU time, and for longer"

#define PROFILE_FEW_SAMPLES 100
/* A smaller share of a profile is not worth a remark. */
#define PROFILE_NOTEWORTHY_SHARE 0.05

/* The weight of all samples. */
double profile_summary_weight(const struct profile *profile);
/* The share of the CPU time during which sampling was on. */
struct count profile_summary_coverage(const struct profile *profile);
/* Whether there are too few samples to trust the percentages: chance alone could move one by some ten points. */
bool profile_summary_has_too_few(const struct profile *profile);

/* How many samples the recent weight is worth. */
struct count profile_summary_recent_samples(const struct weights *weights);

/*
 * These append phrases, which the caller frees. The first tells what was sampled and missed; `with_totals` adds the
 * number of samples. The second tells how the buffers fared, if the user has chosen how they work or samples were lost.
 * The third does both, and counts only the samples that the query shows.
 */
void profile_summary_samples(const struct profile *profile, bool with_totals, struct vector *phrases);
void profile_summary_buffers(const struct profile *profile, struct vector *phrases);
void profile_summary_header(const struct profile *profile, const struct profile_query *query, struct vector *phrases);

/* What a frame that is no code, such as "[blocked, not read]", stands for; NULL for any other symbol. */
const char *profile_summary_explain_frame(const struct profile *profile, const struct symbol *symbol);

/*
 * For a row of a profile by data address: counts its samples by the cache or memory level that served them. False, and
 * all 0, if the hardware does not tell.
 */
bool profile_summary_count_levels(const struct profile *profile, const struct profile_query *query,
                                  const struct hotspot *row, double samples[LEVEL_COUNT]);
/* For a row of a profile by data address: its mean latency and memory levels in words; empty if neither is known. */
void profile_summary_datum(const struct profile *profile, const struct profile_query *query, const struct hotspot *row,
                           char *text, size_t size);
/* The rate in Hz; the lowest, if the kernel has lowered it during the run. 0 for a fixed period. */
uint64_t profile_summary_frequency(const struct profile *profile);
/* Why code of a module has no name, or with `has_name` no line, and the remedy; or empty. */
const char *profile_summary_lack(const struct profile_module *module, bool has_name);
