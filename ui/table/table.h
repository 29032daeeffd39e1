/*
 * The one description of a table, which the screen and every report format read. A table is an array of column
 * specifications, each with the function that reads its cell from a row. To add a column, add an element to that
 * array; to add a table, write such an array. Neither needs code in a format or in the screen's table widget.
 *
 * A specification with a `name` is a field in JSON and CSV, and one with a `title` is a column on the screen and in
 * text. table_columns_make() picks those for one audience, and table_read() and table_read_record() read the rows.
 */
#pragma once

#include "events/plan/metric.h"
#include "ui/table/cell.h"

enum audience {
	AUDIENCE_SCREEN = 1,
	AUDIENCE_TEXT = 2,
	AUDIENCE_CSV = 4,
	AUDIENCE_JSON = 8,
	AUDIENCE_PEOPLE = AUDIENCE_SCREEN | AUDIENCE_TEXT,
	AUDIENCE_PROGRAMS = AUDIENCE_CSV | AUDIENCE_JSON,
};

/* How counts are shown. */
enum count_mode {
	MODE_RATE, /* Per second of wall time. */
	MODE_INTERVAL,
	MODE_TOTAL,
	MODE_COUNT,
};

/* People get a column for each event or metric. Programs get one field, an object with a member for each. */
enum column_repeat {
	REPEAT_NONE,
	REPEAT_PER_METRIC,
	REPEAT_PER_EVENT,
};

/* What the screen draws in place of the cell's text. */
enum drawing {
	DRAW_VALUE,
	DRAW_BAR, /* For a percentage. */
	DRAW_TIME_BAR,
	DRAW_HISTORY,
};

enum member_type {
	MEMBER_INT,
	MEMBER_UNSIGNED,
	MEMBER_U64,
	MEMBER_DOUBLE,
	MEMBER_BOOL,
	MEMBER_STRING,
	MEMBER_CHARS,
};

/* In a column specification, stands for a `read` function that only returns a member of the row. */
/* clang-format off */
#define COLUMN_MEMBER(row_type, member)                                                                                \
	.offset = offsetof(row_type, member),                                                                          \
	.member_type = _Generic(&((row_type *)NULL)->member, /* NOLINT(bugprone-macro-parentheses) */                  \
		int *: MEMBER_INT, unsigned *: MEMBER_UNSIGNED, uint64_t *: MEMBER_U64, double *: MEMBER_DOUBLE,       \
		bool *: MEMBER_BOOL, char **: MEMBER_STRING, const char **: MEMBER_STRING, char (*)[]: MEMBER_CHARS)
/* clang-format on */

/* Defines a `read` function that is one expression of `column` and `row`. */
#define COLUMN_READER(name, ...)                                                                                       \
	static struct cell name(const struct table_column *column, const void *row)                                    \
	{                                                                                                              \
		return __VA_ARGS__;                                                                                    \
	}                                                                                                              \
	struct cell /* Takes the semicolon. */

struct table_column;

struct column_spec {
	const char *name; /* The field in JSON and CSV, and what --sort takes. */
	const char *title;

	/* The value comes from one of: `read`, `constant`, `lists_estimates` and COLUMN_MEMBER(). */
	struct cell (*read)(const struct table_column *column, const void *row);
	const char *constant;
	bool lists_estimates; /* The names of the record's estimated numbers. An event's coverage tells that for it. */
	size_t offset; /* Also free for `read` to use. */
	enum member_type member_type;
	bool zero_is_null; /* For a member that is 0 or empty where it does not apply. */

	enum unit unit; /* For a column per event, UNIT_COUNT stands for each event's own unit. */
	int decimals; /* For programs. */
	enum column_repeat repeat;
	const char *total_name, *total_title; /* For a percentage of time, which with MODE_TOTAL is a time. */
	bool is_figure; /* It is measured, although it is no event, metric or share of a task's time. */
	const char *help;
	bool ascending; /* The order in which it sorts unless the user reverses that. */

	unsigned audiences; /* If not 0, overrides what `name` and `title` imply. */
	unsigned variants,
		unless; /* The table's own bits: one of the first, if any, must be set and none of the rest. */
	/* For people: changes the column to suit its options. False leaves it out. */
	bool (*adapt)(struct table_column *column);

	/* The layout for people. */
	int width; /* The least; the title widens it. */
	int text_width; /* In a text report, where that differs. */
	int indent; /* More spaces before it. */
	const char *blank; /* In a text report, for a cell without a value; by default "-". */
	/* For a last column. A line of text ends before it if its cell is empty. The screen omits it if it lacks room.
	 */
	bool is_optional;
	int drop_order; /* 0 if it must be seen; the higher, the sooner it gives way on a narrow screen. */
	int max_width; /* On the screen, what a chart grows to if there is room. */
	int stretch; /* On the screen, its share of the room that is left, against the other columns'. */
	bool has_function_names; /* On the screen, a long one loses its template arguments and scopes before its end. */
	enum drawing drawing;

	/* The place in CSV's header, which is otherwise in the order of the specifications. */
	const char *csv_before; /* The name of a column that is specified earlier. */
	bool is_qualifier; /* It tells how good the figures are, and follows them as one cell. */
};

struct table {
	const struct column_spec *specs;
	size_t count;
	unsigned audiences; /* If not 0, the others get no columns at all. */
};

/* What decides a table's columns, and what its cells are read with besides the row. All pointers are borrowed. */
struct table_options {
	enum audience audience;
	unsigned variant; /* Bits that the table defines; 0 for the columns of all its variants. */
	enum count_mode mode;
	const struct event_list *events;
	const struct vector *metrics;
	bool with_hidden; /* Also the metrics that lack their events, and task-clock, which CPU% already shows. */
	const void *context; /* Of a type that the table defines. */
};

enum {
	COLUMN_LIMIT = 48 + METRIC_LIMIT + EVENT_LIMIT,
	COLUMN_TITLE_SIZE = EVENT_NAME_SIZE + 8,
	FILTER_SIZE = 256,
};

/* A specification applied to options, and to one event or metric if it repeats. Valid as long as those are. */
struct table_column {
	const struct column_spec *spec;
	struct table_options options;
	const struct event *event;
	const struct metric *metric;
	const char *name, *help; /* Without a name in the specification, the name is the title there. */
	char title[COLUMN_TITLE_SIZE];
	enum unit unit;
	int decimals, width, drop_order;
};

struct table_columns {
	size_t count;
	struct table_column items[COLUMN_LIMIT];
};

void table_columns_make(struct table_columns *columns, const struct table *table, struct table_options options);
/* Finds a column as a user types it: by name or title, in any letter case, with or without %, /s and :u; or -1. */
int table_columns_find(const struct table_columns *columns, const char *typed);

struct table_column table_column_make(const struct column_spec *spec, struct table_options options,
                                      const struct event *event, const struct metric *metric);
struct table_column table_column_in_mode(const struct table_column *column, enum count_mode mode);
/* Whether it shows a measured quantity, as opposed to a fact such as an id. */
bool table_column_is_figure(const struct table_column *column);

/* The caller frees the cell. */
struct cell table_read(const struct table_column *column, const void *row);
/* A whole row as an object. The caller frees it. */
struct cell table_read_record(const struct table_columns *columns, const void *row);
/* The same from a table's description, for an object within a record. */
struct cell table_read_nested(const struct table *table, struct table_options options, const void *row);
/* The `read` function of CSV's "scope" column: the privilege level of an event that is not counted at both. */
struct cell table_read_scope(const struct table_column *column, const void *row);
