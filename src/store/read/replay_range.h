/*
 * For the report of a part of a recording, or of a folder: rewrites the replayed snapshots so that the tasks' totals
 * count from where the report begins, and go on across a restart of the recorder.
 */
#pragma once

#include "src/model/snapshot.h"

/* Zeroed at first. All its pointers are retained, and may be NULL. */
struct replay_range {
	struct snapshot *first; /* The range's first snapshot, as it was recorded. */
	struct snapshot *last, *last_original; /* The latest, as it was rewritten and as it was recorded. */
	bool is_narrowed; /* A task may join the target long after it began. The caller sets it. */
	bool has_restarted; /* The events were switched or the totals zeroed after `first`. */
};

/* Releases the snapshot, and returns another in its place. */
struct snapshot *replay_range_apply(struct replay_range *range, struct snapshot *original);
void replay_range_free(struct replay_range *range);
