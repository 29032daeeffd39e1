/*
 * For the report of a part of a recording (--from): rewrites the replayed updates so that the tasks' totals and the
 * profile count from where that part begins, and not from the start of the run.
 */
#pragma once

#include "src/model/source.h"

/* Zeroed at first. All its pointers are retained, and may be NULL. */
struct range_totals {
	struct snapshot *first; /* The range's first snapshot, as it was recorded. */
	struct snapshot *last; /* The latest rewritten one. */
	bool has_restarted; /* Since the first, the events were switched or the totals zeroed. */
	struct profile *earlier; /* The profile as it stood when the range began. The caller sets it. */
};

/* Replaces the update's snapshot, or changes its profile in place. */
void range_totals_apply(struct range_totals *range, struct update *update);
void range_totals_free(struct range_totals *range);
