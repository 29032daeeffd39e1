/* A snapshot's rows, filtered and sorted into lines. */
#pragma once

#include "ui/table/column.h"

enum task_nesting {
	NESTING_PROCESSES,
	NESTING_TREE, /* Each process followed by its threads. */
	NESTING_THREADS,
};

struct task_settings {
	bool of_cpus;
	const struct vector *metrics;
	enum task_nesting nesting;
	uint64_t only_process; /* A serial, or 0 for all. */
	enum count_mode mode;
	char sort[COLUMN_TITLE_SIZE]; /* A column's name; CPU use if there is no such column. */
	bool reversed;
	bool hide_idle;
	bool filters_by_uid;
	uid_t uid;
	char filter[FILTER_SIZE]; /* Matches ids, names, users and command lines, in any letter case. */
	/* Then figures sort by how far they have changed, and the tasks that only it has are listed too; or NULL. */
	const struct snapshot *baseline;
	bool for_report; /* It leaves out the tasks that exited in earlier intervals, and the sum of the CPUs. */
};

/* Zeroed means empty. The lines are valid as long as their snapshot. */
struct task_list {
	struct task_line *lines;
	size_t count, capacity;
};

/* All that the table can have, also the columns that are never shown together. */
void task_list_all_columns(struct columns *columns, const struct event_list *events,
                           const struct task_settings *settings);
/* The column to sort by unless the user chooses one. */
const char *task_list_default_sort(const struct task_settings *settings);
void task_list_build(struct task_list *table, const struct snapshot *snapshot, const struct task_settings *settings);
/* Whether task_list_build() would list it. */
bool task_list_includes(struct task_line line, const struct task_settings *settings);
void task_list_set_one(struct task_list *table, struct task_line line);
void task_list_free(struct task_list *table);

struct row_key task_list_key(const struct task_line *line);
