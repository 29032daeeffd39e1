/*
 * SQL tables whose rows are C structs. One list of columns creates a table, writes its rows and reads them back.
 *
 * SQLite does not notice a changed value, so a checksum covers every row. A table either has a checksum column, or
 * holds detail rows. The checksums of detail rows add up in the database, and the row of their interval or entry keeps
 * that sum.
 *
 * A table or a column may name the format that introduced it. In an older file such a table has no rows, and such a
 * column leaves its member as it is: a reader sets that member to "unknown" before it reads.
 */
#pragma once

#include "src/base/alloc.h"
#include "src/store/database.h"

enum sql_type {
	SQL_BOOL,
	SQL_SIGNED,
	SQL_UNSIGNED,
	SQL_REAL, /* NAN is stored as NULL. A value that is read is below 1e30, so that sums and products stay finite.
	           */
	SQL_TEXT, /* A char array. Reading removes what could steer a terminal. */
	SQL_STRING, /* A pointer. Once read, it is never NULL, is not cleaned, and is valid until the next row. */
	SQL_ENUM, /* Stored as the name of its value. */
	SQL_LIST, /* A uint64_t array, stored as JSON without its trailing zeros. */
};

struct sql_column {
	const char *name;
	enum sql_type type;
	size_t offset, size; /* The place of its member in the row's struct. */
	const void *
		choices; /* An array with an element for each value of an enum: its name, or a struct that begins so. */
	size_t choice_count, choice_size;
	unsigned since; /* The format that added it, or 0. Later columns come last. */
};

/*
 * These describe a column that is a member of the struct ROW, a macro that the user of these defines. They may end in
 * `.since = FORMAT`.
 */
/* clang-format off */
#define COLUMN(name, member, ...) { name, TYPE_OF(member), PLACE(member), .choices = NULL, __VA_ARGS__ }
#define ENUM_COLUMN(name, member, names, ...) \
	{ name, SQL_ENUM, PLACE(member), names, COUNT_OF(names), .choice_size = sizeof *(names), __VA_ARGS__ }
#define COLUMNS(...) .columns = (const struct sql_column[]){ __VA_ARGS__, { 0 } }
/* clang-format on */
#define MEMBER(member) (((ROW *)0)->member)
#define PLACE(member) offsetof(ROW, member), sizeof(__typeof__(MEMBER(member)))
#define TYPE_OF(member)                                                                                                \
	_Generic(MEMBER(member), bool: SQL_BOOL, int: SQL_SIGNED, double: SQL_REAL, char *: SQL_TEXT,                  \
	         const char *: SQL_STRING, uint64_t *: SQL_LIST, default: SQL_UNSIGNED)

struct sql_table {
	const char *name;
	const char *key; /* The columns of the primary key. */
	bool has_checksum; /* Each row has its own checksum. If false, the table holds detail rows. */
	const struct sql_column *columns; /* Ends with a NULL name. */
	unsigned since; /* The format that added it, or 0. */
};

struct sql_query {
	struct database *database;
	const struct sql_table *table;
	struct sqlite3_stmt *statement; /* NULL once there are no more rows. */
};

void sql_table_create(struct database *database, const struct sql_table *table);
void sql_table_write(struct database *database, const struct sql_table *table, const void *row);

/* `clause` is what follows WHERE, and must be a string constant. Its ?1 and ?2 are `first` and `second`. */
struct sql_query sql_table_select(struct database *database, const struct sql_table *table, const char *clause,
                                  uint64_t first, uint64_t second);
/* Selects the rows whose first column has this value, in the order of the key. */
struct sql_query sql_table_select_key(struct database *database, const struct sql_table *table, uint64_t value);
/*
 * Reads the next row; members that are no columns stay as they are. Call it until it returns false, which it does after
 * the last row and on failure.
 */
bool sql_table_next(struct sql_query *query, void *row);
/* Reads only the first row of a query. The table must have no SQL_STRING. */
bool sql_table_first(struct sql_query query, void *row);
/* Reads the first row whose first column has this value. The table must have no SQL_STRING. */
bool sql_table_find(struct database *database, const struct sql_table *table, uint64_t value, void *row);
/* The sum of the checksums of the detail rows that were read or written since the last call. */
uint32_t sql_table_take_checksum(struct database *database);

/* These compare, and copy, the members of a row that are columns of the table. */
bool sql_table_rows_equal(const struct sql_table *table, const void *a, const void *b);
void sql_table_copy_row(const struct sql_table *table, void *to, const void *from);

/* The stored name of an enum's value. */
const char *sql_table_choice(const struct sql_column *column, size_t value);
/* Whether Unix seconds that were read can be shown as a date. A time that was never set is 0, and passes. */
bool sql_table_is_time(double seconds);
