/* The ways to gather the top-level rows of a snapshot into groups. A grouping is a function from a row to its key. */
#pragma once

#include "src/model/row.h"

struct group_key {
	char name[TASK_NAME_SIZE];
	const char *detail; /* Tells groups of one name apart, and is valid as long as the row; or NULL. */
};

struct task_grouping {
	const char *name_label, *detail_label; /* What the parts of a key are called. The second may be NULL. */
	struct group_key (*key_of)(const struct row *row);
};

extern const struct task_grouping task_grouping_by_name_and_cgroup, task_grouping_by_cpu;

/* Orders by name, with the numbers in names by their value, and then by detail. */
int task_grouping_compare(const struct group_key *a, const struct group_key *b);
