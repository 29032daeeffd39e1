/*
 * The totals of groups over a whole report. Later snapshots lack the processes that have exited, so their final totals
 * are summed here. A process counts towards the group that it was in last.
 */
#pragma once

#include "src/base/key_map.h"
#include "ui/table/task_groups.h"

enum {
	GROUP_TOTALS_LIMIT = 10000
};

/* Set `by`; the rest starts as zeros. */
struct group_totals {
	enum group_by by;
	struct snapshot *latest; /* Retained: the newest snapshot, grouped; or NULL. */
	struct vector sums; /* Rows with the totals of each group's ended members, and with the group's peaks. */
	struct key_map sums_by_serial;
	bool is_full; /* Some group has found no room, and is only in the sum of all and in its ancestors. */
};

/* Adds a snapshot to the totals. Returns its grouped form, which is valid until the next call. */
const struct snapshot *group_totals_add(struct group_totals *totals, const struct snapshot *snapshot);
/* Moves all totals into a snapshot of groups, for the caller to release. `latest` must not be NULL. */
struct snapshot *group_totals_finish(struct group_totals *totals);
void group_totals_free(struct group_totals *totals);
