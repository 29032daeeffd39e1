#include "ui/table/profile/profile_merge.h"

#include <math.h>
#include <stdlib.h>

#include "src/base/alloc.h"
#include "src/base/u64.h"
#include "src/model/history.h"
#include "ui/table/number.h"

/* A sum that takes this much memory is full. */
static const size_t most_sum_bytes = 256 << 20;

/* A profile that falls short of its span by less than this is taken to cover it. */
static const double least_gap_seconds = 0.5;

struct time_gap {
	double end_time, seconds;
};

static double length_ns(const struct profile *profile)
{
	return (double)delta_u64(profile->status.begin_ns, profile->status.end_ns);
}

struct merged_profile profile_merge_single(struct profile *profile)
{
	return (struct merged_profile){ profile, profile->time - length_ns(profile) / NS_PER_SECOND, 1,
		                        .sampled_ns = length_ns(profile) };
}

/* The replay of a folder adds up profiles itself, and leaves the gaps out of their length. */
static double find_beginning(const struct profile_merge *merge, struct profile *profile)
{
	double unbroken = profile_merge_single(profile).begin_time;
	double begin_time = unbroken;

	for (size_t i = merge->gaps.count; i-- > 0;) {
		const struct time_gap *gap = &merge->gaps.items[i];

		if (gap->end_time < profile->time && gap->end_time > begin_time + least_gap_seconds)
			begin_time -= gap->seconds;
	}
	return fmax(begin_time, fmin(merge->first_time, unbroken));
}

/* A profile that stays alone is not copied, so that a source still knows its symbols. */
static void add_part(struct merged_profile *merged, struct profile *part)
{
	if (merged->parts == 0) {
		merged->profile = profile_retain(part);
		merged->sum = profile_sum_open(&part->sampling);
	}
	if (merged->parts == 1)
		profile_sum_add(merged->sum, merged->profile, NULL, NULL);
	if (merged->parts >= 1)
		profile_sum_add(merged->sum, part, NULL, NULL);
	merged->parts++;
	merged->sampled_ns += length_ns(part);
}

static void add_latest(struct profile_merge *merge)
{
	struct merged_profile *kind = merge->kinds;

	if (!merge->latest)
		return;
	while (kind < merge->kinds + merge->count && !profile_sum_accepts(kind->sum, &merge->latest->sampling))
		kind++;
	if (kind == merge->kinds + PROFILE_MERGE_KINDS ||
	    (kind->sum && profile_bytes(profile_sum_profile(kind->sum)) > most_sum_bytes)) {
		merge->left_out++;
	} else {
		if (kind == merge->kinds + merge->count) {
			kind->begin_time = find_beginning(merge, merge->latest);
			merge->count++;
		}
		add_part(kind, merge->latest);
	}
	profile_release(merge->latest);
	merge->latest = NULL;
}

static void take_snapshot(struct profile_merge *merge, struct snapshot *snapshot)
{
	double begin_time = snapshot->time - snapshot_seconds(snapshot);
	double gap = merge->last_snapshot ? history_gap_seconds(merge->last_snapshot, snapshot) : 0;

	if (!merge->last_snapshot)
		merge->first_time = begin_time;
	if (gap > 0)
		ARRAY_PUSH(&merge->gaps, (struct time_gap){ begin_time, gap });
	snapshot_release(merge->last_snapshot);
	merge->last_snapshot = snapshot_retain(snapshot);
}

void profile_merge_take(struct profile_merge *merge, const struct update *update)
{
	if (update->kind == UPDATE_SNAPSHOT)
		take_snapshot(merge, update->snapshot);
	if (update->kind != UPDATE_PROFILE)
		return;
	if (merge->latest && merge->latest->sampling.id != update->profile->sampling.id)
		add_latest(merge);
	profile_release(merge->latest);
	merge->latest = profile_retain(update->profile);
}

static int by_falling_length(const void *first, const void *second)
{
	return ORDER(((const struct merged_profile *)second)->sampled_ns,
	             ((const struct merged_profile *)first)->sampled_ns);
}

void profile_merge_finish(struct profile_merge *merge)
{
	add_latest(merge);
	for (struct merged_profile *kind = merge->kinds; kind < merge->kinds + merge->count; kind++) {
		if (kind->parts > 1) {
			profile_release(kind->profile);
			kind->profile = profile_copy(profile_sum_profile(kind->sum));
			/* The clock begins anew at a reboot, and may not reach back as far as the sum does. */
			kind->profile->status.begin_ns = 0;
			kind->profile->status.end_ns = (uint64_t)kind->sampled_ns;
		}
	}
	array_sort(merge->kinds, merge->count, sizeof *merge->kinds, by_falling_length);
}

void profile_merge_free(struct profile_merge *merge)
{
	snapshot_release(merge->last_snapshot);
	free(merge->gaps.items);
	profile_release(merge->latest);
	for (size_t i = 0; i < merge->count; i++) {
		profile_release(merge->kinds[i].profile);
		profile_sum_close(merge->kinds[i].sum);
	}
}

char *profile_merge_describe(const struct merged_profile *merged)
{
	char sampled[NUMBER_SIZE];

	number_format(sampled, merged->sampled_ns, UNIT_TIME);
	return merged->profile->time - merged->begin_time - merged->sampled_ns / NS_PER_SECOND > least_gap_seconds
	               ? alloc_format("the samples are of %s of that time", sampled)
	               : NULL;
}
