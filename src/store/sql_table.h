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

#include "src/store/pack.h"

struct sql_table {
	const char *name;
	const char *key; /* The columns of the primary key. */
	bool has_checksum; /* Each row has its own checksum. If false, the table holds detail rows. */
	const struct sql_column *columns; /* Ends with a NULL name. */
	unsigned since; /* The format that added it, or 0. */
	/* In a packed file, its rows are this section of such packs, and only the key's first column selects them. */
	enum pack_kind pack;
	unsigned section;
};

struct sql_query {
	struct database *database;
	const struct sql_table *table;
	struct sqlite3_stmt *statement; /* NULL once there are no more rows. */
	struct pack_rows packed; /* In place of the statement, for a table whose rows are in packs. */
	size_t count;
	struct sql_value values[MAX_SQL_COLUMNS];
};

void sql_table_create(struct database *database, const struct sql_table *table);
void sql_table_write(struct database *database, const struct sql_table *table, const void *row);
/* Deletes the rows whose first column has this value. They must have checksums of their own. */
void sql_table_delete(struct database *database, const struct sql_table *table, uint64_t value);

/* `clause` is what follows WHERE, and must be a string constant. Its ?1 and ?2 are `first` and `second`. */
struct sql_query sql_table_select(struct database *database, const struct sql_table *table, const char *clause,
                                  uint64_t first, uint64_t second);
/* Selects the rows whose first column has this value, in the order of the key, or from a pack as written. */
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

/* Whether Unix seconds that were read can be shown as a date. A time that was never set is 0, and passes. */
bool sql_table_is_time(double seconds);
