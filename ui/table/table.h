/* A snapshot's rows, filtered and sorted into lines. */
#pragma once

#include "ui/table/column.h"

enum {
	FILTER_SIZE = 256
};

enum listing {
	LIST_PROCESSES,
	LIST_TREE, /* Each process followed by its threads. */
	LIST_THREADS,
};

struct table_settings {
	bool of_cpus;
	const struct vector *metrics;
	enum listing listing;
	uint64_t only_process; /* A serial, or 0 for all. */
	enum mode mode;
	char sort[COLUMN_TITLE_SIZE]; /* A column's name; CPU use if there is no such column. */
	bool reversed;
	bool hide_idle;
	bool only_one_user;
	uid_t uid;
	char filter[FILTER_SIZE]; /* Matches ids, names, users and command lines, in any letter case. */
	/* Then figures sort by how far they have changed, and the tasks that only it has are listed too; or NULL. */
	const struct snapshot *baseline;
	bool for_report; /* It leaves out the tasks that exited in earlier intervals, and the sum of the CPUs. */
};

/* Zeroed means empty. The lines are valid as long as their snapshot. */
struct table {
	struct line *lines;
	size_t count, capacity;
};

/* All that the table can have, also the columns that are never shown together. */
void table_all_columns(struct columns *columns, const struct event_list *events, const struct table_settings *settings);
/* The column to sort by unless the user chooses one. */
const char *table_usual_sort(const struct table_settings *settings);
void table_build(struct table *table, const struct snapshot *snapshot, const struct table_settings *settings);
/* Whether table_build() would list it. */
bool table_lists(struct line line, const struct table_settings *settings);
void table_set_one(struct table *table, struct line line);
void table_free(struct table *table);

struct row_key table_key(const struct line *line);
