/*
 * For the report of a part of a recording (--from): rewrites the replayed updates so that the tasks' totals and the
 * profile count from where that part begins, and not from the start of the run.
 */
#pragma once

#include "src/model/source.h"

/* Zeroed at first. All its pointers are retained, and may be NULL. */
struct replay_range {
	struct snapshot *first; /* The range's first snapshot, as it was recorded. */
	struct snapshot *last; /* The latest rewritten snapshot. */
	bool has_restarted; /* The events were switched or the totals zeroed after `first`. */
	struct profile *earlier; /* The profile as it stood when the range began. The caller sets it. */
};

/* Replaces the update's snapshot, or changes its profile in place. */
void replay_range_apply(struct replay_range *range, struct update *update);
void replay_range_free(struct replay_range *range);
