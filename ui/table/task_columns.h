/* The table of processes, threads, groups or CPUs: its rows are task lines, and it needs no context. */
#pragma once

#include "ui/table/breakdown.h"
#include "ui/table/table.h"
#include "ui/table/task_groups.h"

/* A row of a snapshot, with what its cells are read from. The snapshot's events may differ from the columns'. */
struct task_line {
	const struct snapshot *snapshot;
	const struct row *row;
	const struct row *process; /* The row itself, unless it stands under a process. */
};

/* The table's variants. A report combines those that begin with TASKS_PRINTED. */
enum {
	TASKS_PROCESSES = 1, /* On the screen: processes, perhaps each with its threads. */
	TASKS_THREADS = 2, /* On the screen: the threads of one process. */
	TASKS_DETAIL = 4, /* On the screen: the figures of one thread or process. */
	TASKS_PRINTED_INTERVALS = 8,
	TASKS_PRINTED_TOTALS = 16,
	TASKS_PRINTED_PROCESSES = 32, /* Adds the columns that are of a whole process. */
	TASKS_PRINTED_THREADS = 64, /* Adds the columns that only threads have. */
	TASKS_ANY = 127,
	CPUS_LISTED = 128, /* On the screen. */
	CPUS_DETAIL = 256,
	CPUS_PRINTED = 512,
	CPUS_ANY = CPUS_LISTED | CPUS_DETAIL | CPUS_PRINTED,
	GROUPS_LISTED = 1024,
	GROUPS_DETAIL = 2048,
	GROUPS_PRINTED = 4096,
	GROUPS_ANY = GROUPS_LISTED | GROUPS_DETAIL | GROUPS_PRINTED,
	GROUPS_OF_CGROUPS = 8192, /* This and the next two add to one of the three above. */
	GROUPS_OF_TREE = 16384,
	GROUPS_OF_USERS = 32768,
	SUM_PRINTED = 65536, /* The totals of the whole target. */
};

extern const struct table task_columns;

/* The variant that adds the columns which only this grouping has; or 0. */
unsigned task_columns_of_grouping(enum group_by by);
/* The row's label as people see it: `name`, indented in a tree, or with a count as in "gzip, 302 gone". */
struct cell task_columns_label(const struct row *row, const char *name, enum count_mode mode);
/* Whether the row sums exited processes, in a list that otherwise has single processes. */
bool task_columns_is_folded(const struct row *row);
/* The line's top-down shares, over the period that the column shows. Any of the table's columns will do. */
struct breakdown task_columns_breakdown(const struct table_column *column, const struct task_line *line);
/* Makes the column of names wide enough for this line. */
void task_columns_widen_name(struct table_columns *columns, const struct task_line *line);
