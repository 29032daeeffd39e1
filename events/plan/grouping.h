/* Puts hardware events into groups, whose members the kernel counts at the same times. */
#pragma once

#include "src/model/event.h"

/*
 * Joins the groups of the events with these ids, and passes over those that need no counter of the core. False, with
 * nothing changed, if the PMU cannot run so many at once.
 */
bool grouping_join(struct event_list *list, const unsigned *ids, size_t count);

/* Where the ids of copies come from. A copy keeps its id from list to list, and with it its counter. */
struct copy_id_source {
	const struct event_list *previous; /* Or NULL. */
	unsigned *last_id;
};

/* Adds `copy`, whose `copy_of` is set, to the list. Returns its id, or 0 if the list is full. */
unsigned grouping_add_copy(struct event_list *list, struct copy_id_source id_source, struct event copy);
/* The list's copy of the same event on the same types of core, and if `by_group` in the same group; or NULL. */
const struct event *grouping_find_copy(const struct event_list *list, const struct event *copy, bool by_group);

/*
 * Like grouping_join(), but if the groups that they are in already are too full, it adds copies of those events to
 * another group, and puts the copies' ids in `ids`.
 */
bool grouping_join_or_copy(struct event_list *list, struct copy_id_source id_source, unsigned *ids, size_t count);
