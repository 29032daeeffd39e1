/*
 * Sums processes into groups. The result is a snapshot whose rows are the groups, so lists, columns, charts, baselines
 * and peaks treat a group as they treat a process. Where a process has its threads, a group has its members.
 */
#pragma once

#include "src/model/group.h"
#include "src/model/snapshot.h"

/* How to group a snapshot. A zeroed query leaves the snapshot as it is. */
struct group_query {
	/* GROUP_OF_GONE keeps the rows of the other processes, and GROUP_OF_ALL gives nothing but the sum. */
	enum group_by by;
	uint64_t opened; /* A group's serial, to list and sum only its members; or 0. */
	bool filters_by_uid;
	uid_t uid;
	bool for_report; /* Leave out what ended in earlier intervals. In a tree, give every process its own row. */
};

/*
 * Groups a snapshot; the caller releases the result. `earlier` is NULL, or what the same query gave for another
 * snapshot: a group whose members are unchanged then shares its row with `earlier`, and is not summed again.
 */
struct snapshot *task_groups_make(const struct snapshot *snapshot, const struct group_query *query,
                                  const struct snapshot *earlier);
/* The row with the sum of all the others, or NULL. There is none with GROUP_OF_GONE, unless a group is opened. */
struct row *task_groups_sum(const struct snapshot *grouped);
bool task_groups_is_sum(const struct row *row);

/* Adds a member's figures, counts and times to a group's row. Peaks are left alone, since they do not add up. */
void task_groups_add(struct row *group, const struct row *member, const struct event_list *events);
/* If `slot` holds the peak of a level, the slot with that level's size; otherwise -1. */
int task_groups_peak_source(const struct event_list *events, size_t slot);

/* Whether a snapshot tells each process's parent, which recordings in format 1 do not. */
bool task_groups_knows_parents(const struct snapshot *snapshot);
