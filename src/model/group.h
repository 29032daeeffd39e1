/*
 * The identity of a group of processes. Like a task, a group has a serial. It is a hash of what the members have in
 * common, so it is the same in every snapshot and in every thread, and it is above the serial of any task.
 */
#pragma once

#include "src/model/row.h"

enum group_by {
	GROUP_NONE,
	GROUP_BY_NAME,
	GROUP_BY_USER,
	GROUP_BY_CGROUP,
	GROUP_BY_TREE, /* A process with all its descendants. */
	GROUP_CHOICES, /* Users can choose among those above. */
	GROUP_OF_GONE = GROUP_CHOICES, /* The short-lived processes of one name that have exited. */
	GROUP_OF_ALL,
};

/* The values of --by. The first is "process". */
extern const char *const group_by_names[GROUP_CHOICES];

uint64_t group_serial(enum group_by by, uint64_t hash);
/* The kind of group that a serial stands for; GROUP_NONE for the serial of a task. */
enum group_by group_kind(uint64_t serial);
/* The group that a process belongs to, or for GROUP_BY_TREE the one that it heads. */
uint64_t group_serial_of(enum group_by by, const struct task *process, const struct process_info *info);
/* The name by which a process is grouped. Kernel threads lose what follows a slash, as in kworker/3:1-events. */
void group_name_of(const struct task *process, const struct process_info *info, char name[TASK_NAME_SIZE]);
/* Whether the row, such as "(unattributed)", has no user or cgroup. It is a group of its own in every grouping. */
bool group_is_nameless(const struct task *process, const struct process_info *info);
/* Adds to a sorted list the ids of a group's members among these rows of processes. */
void group_list_members(const struct task *group, const struct vector *processes, struct id_list *pids);
