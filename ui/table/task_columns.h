/* The table of processes, threads or CPUs: its rows are task lines, and it needs no context. */
#pragma once

#include "ui/table/table.h"

/* A row of a snapshot, with what its cells are read from. It may be of a snapshot with other events than the columns. */
struct task_line {
	const struct snapshot *snapshot;
	const struct row *row;
	const struct row *process; /* The row itself, unless it stands under a process. */
};

/* The table's variants. A report combines those that begin with TASKS_PRINTED. */
enum {
	TASKS_PROCESSES = 1, /* On the screen: processes, perhaps each with its threads. */
	TASKS_THREADS = 2, /* On the screen: the threads of one process. */
	TASKS_DETAIL = 4, /* On the screen: the figures of one thread. */
	TASKS_PRINTED_INTERVALS = 8,
	TASKS_PRINTED_TOTALS = 16,
	TASKS_PRINTED_PROCESSES = 32, /* Adds the columns that are of a whole process. */
	TASKS_PRINTED_THREADS = 64, /* Adds those that only threads have. */
	TASKS_ANY = 127,
	CPUS_LISTED = 128, /* On the screen. */
	CPUS_DETAIL = 256,
	CPUS_PRINTED = 512,
	CPUS_ANY = CPUS_LISTED | CPUS_DETAIL | CPUS_PRINTED,
};

extern const struct table task_columns;
