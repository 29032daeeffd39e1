/*
 * Tables whose rows are structs. One description of a table creates it, writes to it and reads from it.
 *
 * SQLite does not notice a changed value, so every row is under a checksum. A sealed row has its own. Any other adds
 * to the database's sum, which the sealed row of its interval or entry keeps.
 */
#pragma once

#include <stddef.h>

#include "src/store/database.h"

enum sql_type {
	SQL_BOOL,
	SQL_SIGNED,
	SQL_UNSIGNED,
	SQL_REAL, /* NAN is NULL. One that is read is below 1e30, so that sums and products stay finite. */
	SQL_TEXT, /* A char array, which is cleaned when read. */
	SQL_STRING, /* A pointer. When read it is never NULL, is not clean, and lasts until the next row. */
	SQL_ENUM, /* An enum, by the names of its values. */
	SQL_LIST, /* A uint64_t array, as JSON without the zeros at its end. */
};

struct sql_column {
	const char *name;
	enum sql_type type;
	size_t offset, size;
	const char *const *choices;
	size_t choice_count;
};

/* These describe members of the struct that ROW names at that place. */
#define MEMBER(member) (((ROW *)0)->member)
#define PLACE(member) offsetof(ROW, member), sizeof(__typeof__(MEMBER(member)))
#define TYPE_OF(member)                                                                                                \
	_Generic(MEMBER(member), bool: SQL_BOOL, int: SQL_SIGNED, double: SQL_REAL, char *: SQL_TEXT,          \
	         const char *: SQL_STRING, uint64_t *: SQL_LIST, default: SQL_UNSIGNED)
#define COLUMN(name, member)                                                                                           \
	{                                                                                                              \
		name, TYPE_OF(member), PLACE(member), NULL, 0                                                          \
	}
#define ENUM_COLUMN(name, member, names)                                                                               \
	{                                                                                                              \
		name, SQL_ENUM, PLACE(member), names, sizeof(names) / sizeof *(names)                                  \
	}

struct sql_table {
	const char *name;
	const char *key; /* Its columns. Rows are read in this order. */
	bool has_checksum;
	const struct sql_column *columns; /* Ends with a NULL name. */
};

/* Which rows to read. */
struct sql_query {
	const struct sql_table *table;
	const char *clause; /* What follows WHERE, with ?1 and ?2. It must be a constant. */
	struct sqlite3_stmt *statement;
};

void sql_table_create(struct database *database, const struct sql_table *table);
void sql_table_write(struct database *database, const struct sql_table *table, const void *row);

struct sql_query sql_table_select(struct database *database, const struct sql_table *table, const char *clause,
                                  uint64_t first, uint64_t second);
/* Those whose first column has this value. */
struct sql_query sql_table_select_key(struct database *database, const struct sql_table *table, uint64_t value);
/* False after the last, and on failure. Go on until then. Members without a field stay as they are. */
bool sql_table_next(struct database *database, struct sql_query *query, void *row);
/* The query's first row, which must have no strings. */
bool sql_table_first(struct database *database, struct sql_query query, void *row);

/* Whether a `time` that was read can be shown as a date. One that was never set is 0. */
bool sql_table_is_time(double seconds);

/* The sum of the unsealed rows since the last call. */
uint32_t sql_table_take_checksum(struct database *database);
