/* The columns of a table, each of which is a member of a C struct, and their values as a recording stores them. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "src/base/alloc.h"

enum {
	MAX_SQL_COLUMNS = 48
};

enum sql_type {
	SQL_BOOL,
	SQL_SIGNED,
	SQL_UNSIGNED,
	/* NAN is stored as NULL. A value that is read is below 1e30, so that sums and products stay finite. */
	SQL_REAL,
	SQL_TEXT, /* A char array. Reading removes what could steer a terminal. */
	SQL_STRING, /* A pointer. Once read, it is never NULL, is not cleaned, and is valid until the next row. */
	SQL_ENUM, /* Stored as the name of its value. */
	SQL_LIST, /* A uint64_t array, stored as JSON without its trailing zeros. */
};

/* Marks the numbers that mean something only within one run. renumbering.h makes them follow those of the run before.
 */
enum sql_scope {
	SQL_ANY_RUN,
	SQL_CLOCK, /* A time on the monotonic clock, or 0. */
	SQL_SERIAL, /* The serial of a task or a group, or 0. */
};

struct sql_column {
	const char *name;
	enum sql_type type;
	size_t offset, size; /* The place of its member in the row's struct. */
	/* An array with an element for each value of an enum: its name, or a struct that begins so. */
	const void *choices;
	size_t choice_count, choice_size;
	unsigned since; /* The format that added it, or 0. Later columns come last. */
	enum sql_scope scope;
};

/*
 * These describe a column that is a member of the struct ROW, a macro that the user of these defines. They may end in
 * `.since = FORMAT`.
 */
/* clang-format off */
#define COLUMN(name, member, ...) { name, TYPE_OF(member), PLACE(member), .choices = NULL, __VA_ARGS__ }
#define CLOCK_COLUMN(name, member) COLUMN(name, member, .scope = SQL_CLOCK)
#define SERIAL_COLUMN(name, member) COLUMN(name, member, .scope = SQL_SERIAL)
#define ENUM_COLUMN(name, member, names, ...) \
	{ name, SQL_ENUM, PLACE(member), names, COUNT_OF(names), .choice_size = sizeof *(names), __VA_ARGS__ }
#define COLUMNS(...) .columns = (const struct sql_column[]){ __VA_ARGS__, { 0 } }
/* clang-format on */
#define MEMBER(member) (((ROW *)0)->member)
#define PLACE(member) offsetof(ROW, member), sizeof(__typeof__(MEMBER(member)))
#define TYPE_OF(member)                                                                                                \
	_Generic(MEMBER(member), bool: SQL_BOOL, int: SQL_SIGNED, double: SQL_REAL, char *: SQL_TEXT,                  \
	         const char *: SQL_STRING, uint64_t *: SQL_LIST, default: SQL_UNSIGNED)

enum sql_value_kind {
	SQL_VALUE_INTEGER,
	SQL_VALUE_REAL,
	SQL_VALUE_TEXT,
};

struct sql_value {
	enum sql_value_kind kind;
	union {
		int64_t integer;
		double real;
		const char *text; /* May be NULL. */
	};
};

enum sql_value_kind sql_value_kind_of(const struct sql_column *column);
/* A column's value in a row. Pass it to sql_value_free() when done. */
struct sql_value sql_value_get(const struct sql_column *column, const void *row);
void sql_value_free(const struct sql_column *column, struct sql_value value);
/* False if the value does not fit into the row's member. */
bool sql_value_set(const struct sql_column *column, void *row, struct sql_value value);
bool sql_value_equals(const struct sql_column *column, const void *row, const void *other_row);
/* The checksum of a row that has these values. It is part of the format. */
uint32_t sql_value_checksum(const struct sql_value *values, size_t count);

/* The stored name of an enum's value. */
const char *sql_value_choice(const struct sql_column *column, size_t value);
