/*
 * Puts hardware events into perf groups. When the PMU is multiplexed, a group's members are counted at the same times,
 * so their ratio stays true. An event that two groups need is counted twice, the second time by a hidden copy.
 */
#pragma once

#include "src/model/event.h"

/*
 * Merges the groups of the events with these ids, ignoring events that need no counter of the core. False, with nothing
 * changed, if the PMU cannot count so many at once.
 */
bool grouping_join(struct event_list *list, const unsigned *ids, size_t count);

/* Gives copies their ids. A copy that the previous list had too keeps its id, and so its open counters. */
struct copy_id_source {
	const struct event_list *previous; /* Or NULL. */
	unsigned *last_id;
};

/* Adds `copy`, whose `copy_of` is set, to the list. Returns its id, or 0 if the list is full. */
unsigned grouping_add_copy(struct event_list *list, struct copy_id_source id_source, struct event copy);
/*
 * Finds in the list a copy like `copy`: of the same event, on the same types of core and, with `by_group`, in the same
 * group. NULL if there is none.
 */
const struct event *grouping_find_copy(const struct event_list *list, const struct event *copy, bool by_group);

/*
 * Like grouping_join(), but if the merged group would be too large, it puts copies of the events into another group,
 * and replaces `ids` by the ids of the copies.
 */
bool grouping_join_or_copy(struct event_list *list, struct copy_id_source id_source, unsigned *ids, size_t count);
