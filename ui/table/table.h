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
	DRAW_BREAKDOWN, /* The top-down shares. */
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
	struct cell /* Lets a semicolon follow the macro. */

struct table_column;

struct column_spec {
	const char *name; /* The field in JSON and CSV, and what --sort takes. */
	const char *title;

	/* The value comes from one of: `read`, `constant`, `lists_estimates` and COLUMN_MEMBER(). */
	struct cell (*read)(const struct table_column *column, const void *row);
	const char *constant;
	/* The cell lists the names of the record's estimated numbers, except events, whose coverage shows that. */
	bool lists_estimates;
	size_t offset; /* Set by COLUMN_MEMBER(). A `read` function may use it for its own purpose. */
	enum member_type member_type;
	bool zero_is_null; /* For a member that is 0 or empty where it does not apply. */

	enum unit unit; /* For a column per event, UNIT_COUNT stands for each event's own unit. */
	int decimals; /* For programs. */
	enum column_repeat repeat;
	/* The name and title with MODE_TOTAL, in which a percentage of time becomes a time. */
	const char *total_name, *total_title;
	bool is_figure; /* The column is a measured quantity, although it is no event, metric or share of time. */
	bool has_arguments; /* The cells have the arguments of a command or a call, which may be secrets. */
	const char *help;
	bool ascending; /* The order in which it sorts unless the user reverses that. */

	unsigned audiences; /* If not 0, overrides what `name` and `title` imply. */
	unsigned variants,
		/*
	         * Masks of `table_options.variant`. The column needs one of the bits in `variants`, unless that is 0,
	         * and none of those in `unless`.
	         */
		unless;
	/* For people: changes the column to suit its options. False leaves it out. */
	bool (*adapt)(struct table_column *column);

	/* The layout for people. */
	int width; /* The minimum width; a longer title widens the column. */
	int text_width; /* The width in a text report, if that differs. */
	int indent; /* More spaces before it. */
	const char *blank; /* What a text report prints for a cell without a value; by default "-". */
	/* For a last column. A line of text ends before it if its cell is empty. The screen omits it if it lacks room.
	 */
	bool is_optional;
	int drop_order; /* 0 if it must be seen; the higher, the sooner it gives way on a narrow terminal. */
	int max_width; /* On the screen, what a chart grows to if there is room. */
	int stretch; /* On the screen, its share of the room that is left, against the other columns'. */
	/* On a terminal, a long name loses its template arguments and scopes before it is cut. */
	bool has_function_names;
	bool marks_cuts; /* On the screen, a text that is cut ends in a mark, as it does in a column that stretches. */
	enum drawing drawing;

	/* The place in CSV's header, which is otherwise in the order of the specifications. */
	const char *csv_before; /* Puts the column before the one of this name, which is specified earlier. */
	bool is_qualifier; /* The column tells how accurate the figures are, and goes after them as one cell. */
};

struct table {
	const struct column_spec *specs;
	size_t count;
	unsigned audiences; /* If not 0, other audiences get no columns at all. */
};

/* What decides a table's columns, and what its cells are read with besides the row. All pointers are borrowed. */
struct table_options {
	enum audience audience;
	unsigned variant; /* Bits that the table defines; 0 for the columns of all its variants. */
	enum count_mode mode;
	const struct event_list *events;
	const struct vector *metrics;
	/* Include the metrics that lack their events, events that other columns stand for, and what only text has. */
	bool with_hidden;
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
	const char *name, *help; /* `name` is the specification's title if the specification has no name. */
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
/* Whether the column shows a measured quantity, as opposed to a fact such as an id. */
bool table_column_is_figure(const struct table_column *column);

/* Widens the columns to hold this row's cells, except a very long one, which pushes the rest of its line aside. */
void table_columns_widen(struct table_columns *columns, const void *row);

/* Reads one cell of a row. The caller frees it. */
struct cell table_read(const struct table_column *column, const void *row);
/* A whole row as an object. The caller frees it. */
struct cell table_read_record(const struct table_columns *columns, const void *row);
/* Like table_read_record(), but makes the columns itself. For an object within a record. */
struct cell table_read_nested(const struct table *table, struct table_options options, const void *row);
/* The `read` function of CSV's "scope" column: user or kernel, for an event that is counted in only that mode. */
struct cell table_read_scope(const struct table_column *column, const void *row);
