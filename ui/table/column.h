/* The columns of the table of tasks or CPUs, shared by the screen and the reports. */
#pragma once

#include "ui/table/task_columns.h"

/* Where a column is shown. */
enum {
	IN_PROCESSES = 1, /* On screen, in the table of processes. */
	IN_THREADS = 2, /* On screen, in a table of threads. */
	IN_DETAIL = 4,
	IN_TEXT = 8,
	IN_TEXT_THREADS = 16, /* In a text report with thread rows. */
	IN_TEXT_PROCESSES = 32, /* In its intervals without them. */
	IN_TEXT_TOTALS = 64,
	ANY_OF_TASKS = 127,
	IN_CPUS = 128, /* The same places for a target of CPUs. */
	IN_CPU_DETAIL = 256,
	IN_CPU_TEXT = 512,
	ANY_OF_CPUS = IN_CPUS | IN_CPU_DETAIL | IN_CPU_TEXT,
};

struct column;

struct column_type {
	const char *name; /* For --sort, and the field in JSON and CSV. */
	const char *title;
	const char *total_name, *total_title; /* For a share of time, whose total is a time. */
	const char *help;
	unsigned places;
	int width;
	int spare; /* 0 for a column that must be seen; the higher, the sooner it gives way on a narrow screen. */
	enum unit unit;
	bool ascending; /* Its natural order. */
	enum drawing drawing;
	/* One of the two. */
	struct count (*value)(const struct column *column, const struct task_line *line, enum count_mode mode);
	void (*text)(const struct task_line *line, char *text, size_t size);
};

struct column {
	const struct column_type *type;
	const struct event *event; /* Points into the list that the columns were made for; or NULL. */
	const struct metric *metric; /* Likewise. */
	int spare; /* As in its type, unless the column says otherwise. */
};

enum {
	CELL_SIZE = 80,
};

struct columns {
	size_t count;
	struct column items[COLUMN_LIMIT];
};

/* The columns that are always there, with one entry each for metrics and events. Ends with a NULL help. */
extern const struct column_type column_types[];

/* Those that are shown in any of `places`. A metric is left out without its events, except with ANY_OF_. */
void columns_make(struct columns *columns, const struct event_list *events, const struct vector *metrics,
                  unsigned places);
/* By name or title, in any letter case and with or without %, /s and :u. -1 if there is none. */
int columns_find(const struct columns *columns, const char *name);

const char *column_name(const struct column *column);
const char *column_help(const struct column *column);
void column_title(const struct column *column, enum count_mode mode, char title[COLUMN_TITLE_SIZE]);
/* Wide enough for its title and its usual values. */
int column_width(const struct column *column, enum count_mode mode);
enum unit column_unit(const struct column *column, enum count_mode mode);

/* Whether it shows something measured, as opposed to a fact such as an id. */
bool column_is_figure(const struct column *column);
/* The line may be from any snapshot, also one with other events. */
struct count column_value(const struct column *column, const struct task_line *line, enum count_mode mode);
void column_cell(const struct column *column, const struct task_line *line, enum count_mode mode, char cell[CELL_SIZE]);
