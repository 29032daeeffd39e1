/* The lines of the table of tasks, groups or CPUs: a snapshot's rows, filtered and sorted as the user has chosen. */
#pragma once

#include "ui/table/task_columns.h"

enum task_nesting {
	NESTING_PROCESSES, /* No threads. */
	NESTING_TREE, /* Each process followed by its threads. */
	NESTING_THREADS, /* No processes. */
};

struct task_settings {
	bool of_cpus;
	const struct vector *metrics;
	enum task_nesting nesting;
	uint64_t only_process; /* A process's serial, or 0 for all. */
	enum count_mode mode;
	char sort[COLUMN_TITLE_SIZE]; /* A column's name; CPU use if there is no such column. */
	bool reversed;
	bool hide_idle;
	/* How the snapshots are grouped. The query's filter by user also applies without grouping. */
	struct group_query groups;
	char filter[FILTER_SIZE]; /* Matches ids, names, users and command lines, in any letter case. */
	/* NULL, or a snapshot to compare with: figures then sort by their change, and its tasks are listed too. */
	const struct snapshot *baseline;
	bool for_report; /* Leave out the tasks that exited in earlier intervals, and the sum of the CPUs. */
};

/* The settings that the config file holds, and that the key W saves, besides the events and the metrics. */
struct preferences {
	uint64_t interval_ns;
	char sort[COLUMN_TITLE_SIZE]; /* A column's name; empty for the default order. */
	enum count_mode mode;
	bool reversed, threads, hide_idle, command_lines;
};

/* Zeroed means empty. The lines are valid as long as their snapshot. */
struct task_list {
	ARRAY(struct task_line) lines;
	/*
	 * If not 0, only this many lines at the top need be in order, unless the row with the serial `followed` is not
	 * among them. Thousands of idle rows below are then not sorted.
	 */
	size_t needed;
	uint64_t followed;
};

/* Every column that can be sorted by, including those that are never shown together. */
void task_list_all_columns(struct table_columns *columns, const struct event_list *events,
                           const struct task_settings *settings);
/* The column to sort by unless the user chooses one. */
const char *task_list_default_sort(const struct task_settings *settings);
/* Lists the lines, without the row of their sum. The snapshot and the baseline must have been grouped already. */
void task_list_build(struct task_list *list, const struct snapshot *snapshot, const struct task_settings *settings);
/* Whether task_list_build() would list the line. */
bool task_list_includes(struct task_line line, const struct task_settings *settings);
void task_list_free(struct task_list *list);

struct row_key task_list_key(const struct task_line *line);
