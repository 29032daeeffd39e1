/* Joins the snapshots of two consecutive intervals into one of a longer interval, for a front end that has stalled. */
#pragma once

#include "src/model/snapshot.h"

/* Carried from one merge to the next while a snapshot keeps growing. */
struct snapshot_merge {
	size_t room; /* How many more exited tasks may keep their rows. Any others go to (unattributed) rows. */
	size_t summed; /* How many exited tasks went to (unattributed) rows. */
};

/* Whether two snapshots can be joined: not across a switch of events or a restart of the totals. */
bool snapshot_merge_is_possible(const struct snapshot *earlier, const struct snapshot *later);
/* A new snapshot, with the counts of both and the totals of the later. */
struct snapshot *snapshot_merge_join(struct snapshot_merge *merge, const struct snapshot *earlier,
                                     const struct snapshot *later);
