#include "src/store/sql_table.h"

#include <math.h>
#include <sqlite3.h>
#include <stdio.h>
#include <string.h>

#include "src/store/renumbering.h"

static const double latest_time = 1e11;

uint32_t sql_table_take_checksum(struct database *database)
{
	uint32_t sum = database->checksum & INT32_MAX;

	database->checksum = 0;
	return sum;
}

bool sql_table_is_time(double seconds)
{
	return seconds >= 0 && seconds < latest_time;
}

/* Whether the list of columns goes on to this one in the file's format. */
static bool has_column(const struct database *database, const struct sql_column *column)
{
	return column->name && column->since <= database->format;
}

static bool is_packed(const struct database *database, const struct sql_table *table)
{
	return database->packs && table->pack;
}

void sql_table_create(struct database *database, const struct sql_table *table)
{
	static const char *const types[] = {
		"INTEGER", "INTEGER", "INTEGER", "NUMERIC", "TEXT", "TEXT", "TEXT", "TEXT"
	};

	if (is_packed(database, table))
		return;
	sqlite3_str *sql = sqlite3_str_new(NULL);

	sqlite3_str_appendf(sql, "CREATE TABLE %s (", table->name);
	for (const struct sql_column *column = table->columns; has_column(database, column); column++)
		sqlite3_str_appendf(sql, "%s %s, ", column->name, types[column->type]);
	sqlite3_str_appendf(sql, "%sPRIMARY KEY (%s))%s", table->has_checksum ? "checksum INTEGER, " : "", table->key,
	                    strchr(table->key, ',') ? " WITHOUT ROWID" : "");
	char *text = alloc_check(sqlite3_str_finish(sql));

	database_run(database, text);
	sqlite3_free(text);
}

/* Stand-ins for a clause, which are told by their addresses. */
static const char key_clause[] = "", insert_clause[] = "INSERT", delete_clause[] = "DELETE";

static void append_insert(sqlite3_str *sql, const struct database *database, const struct sql_table *table)
{
	sqlite3_str_appendf(sql, "INSERT INTO %s VALUES (?", table->name);
	for (const struct sql_column *column = table->columns + 1; has_column(database, column); column++)
		sqlite3_str_appendall(sql, ", ?");
	sqlite3_str_appendall(sql, table->has_checksum ? ", ?)" : ")");
}

static void append_select(sqlite3_str *sql, const struct database *database, const struct sql_table *table,
                          const char *clause)
{
	for (const struct sql_column *column = table->columns; has_column(database, column); column++)
		sqlite3_str_appendf(sql, column == table->columns ? "SELECT %s" : ", %s", column->name);
	sqlite3_str_appendf(sql, "%s FROM %s WHERE %s", table->has_checksum ? ", checksum" : "", table->name, clause);
	if (clause == key_clause)
		sqlite3_str_appendf(sql, "%s = ?1 ORDER BY %s", table->columns->name, table->key);
}

/* The cached statement for a clause. NULL on failure, and if the file's format lacks the table. */
static sqlite3_stmt *prepare(struct database *database, const struct sql_table *table, const char *clause)
{
	sqlite3_stmt **cached = database_cached(database, table, clause);

	if (*cached || !database_ok(database) || table->since > database->format)
		return database_ok(database) ? *cached : NULL;
	sqlite3_str *sql = sqlite3_str_new(NULL);

	if (clause == insert_clause)
		append_insert(sql, database, table);
	else if (clause == delete_clause)
		sqlite3_str_appendf(sql, "DELETE FROM %s WHERE %s = ?1", table->name, table->columns->name);
	else
		append_select(sql, database, table, clause);
	char *text = alloc_check(sqlite3_str_finish(sql));

	database_check(database,
	               sqlite3_prepare_v3(database->handle, text, -1, SQLITE_PREPARE_PERSISTENT, cached, NULL));
	sqlite3_free(text);
	return *cached;
}

void sql_table_delete(struct database *database, const struct sql_table *table, uint64_t value)
{
	sqlite3_stmt *statement = prepare(database, table, delete_clause);

	if (!statement)
		return;
	sqlite3_bind_int64(statement, 1, (int64_t)value);
	database_check(database, sqlite3_step(statement));
	sqlite3_reset(statement);
}

static void insert_row(struct database *database, const struct sql_table *table, const struct sql_value *values,
                       size_t count)
{
	sqlite3_stmt *statement = prepare(database, table, insert_clause);
	uint32_t checksum = sql_value_checksum(values, count);
	int index = 1;

	if (!statement)
		return;
	for (const struct sql_value *value = values; value < values + count; value++, index++) {
		if (value->kind == SQL_VALUE_INTEGER)
			sqlite3_bind_int64(statement, index, value->integer);
		else if (value->kind == SQL_VALUE_REAL)
			sqlite3_bind_double(statement, index, value->real);
		else
			sqlite3_bind_text(statement, index, value->text, -1, SQLITE_STATIC);
	}
	if (table->has_checksum)
		sqlite3_bind_int64(statement, index, checksum);
	else
		database->checksum += checksum;
	database_check(database, sqlite3_step(statement));
	sqlite3_reset(statement);
}

void sql_table_write(struct database *database, const struct sql_table *table, const void *row)
{
	struct sql_value values[MAX_SQL_COLUMNS];
	size_t count = 0;

	for (const struct sql_column *column = table->columns; has_column(database, column); column++, count++) {
		values[count] = sql_value_get(column, row);
		if (column->scope && database->renumbering)
			values[count].integer = (int64_t)renumbering_apply(database->renumbering, column->scope,
			                                                   (uint64_t)values[count].integer);
	}
	database->rows_written++;
	if (is_packed(database, table)) /* The first column is the id of the pack. */
		pack_add_row(database, table->section, values + 1, count - 1);
	else
		insert_row(database, table, values, count);
	for (size_t i = 0; i < count; i++)
		sql_value_free(&table->columns[i], values[i]);
}

static struct sql_query begin_query(struct database *database, const struct sql_table *table)
{
	struct sql_query query = { database, .table = table };

	for (const struct sql_column *column = table->columns; has_column(database, column); column++)
		query.values[query.count++].kind = sql_value_kind_of(column);
	return query;
}

struct sql_query sql_table_select(struct database *database, const struct sql_table *table, const char *clause,
                                  uint64_t first, uint64_t second)
{
	struct sql_query query = begin_query(database, table);

	query.statement = prepare(database, table, clause);
	for (int i = 1; query.statement && i <= sqlite3_bind_parameter_count(query.statement); i++)
		sqlite3_bind_int64(query.statement, i, (int64_t)(i == 1 ? first : second));
	return query;
}

struct sql_query sql_table_select_key(struct database *database, const struct sql_table *table, uint64_t value)
{
	if (!is_packed(database, table))
		return sql_table_select(database, table, key_clause, value, 0);
	struct sql_query query = begin_query(database, table);

	query.values[0].integer = (int64_t)value;
	query.packed = pack_read(database, table->pack, value, table->section);
	return query;
}

/* Puts the query's values into the row. `is_as_written` says that a checksum has vouched for them. */
static bool fill_row(const struct sql_query *query, void *row, bool is_as_written)
{
	const struct sql_table *table = query->table;
	const struct sql_column *invalid = NULL;
	char what[64];

	for (size_t i = 0; i < query->count; i++)
		if (!sql_value_set(&table->columns[i], row, query->values[i]))
			invalid = &table->columns[i];
	if (!invalid && (is_as_written || !table->has_checksum))
		return true;
	/* A later release may add a value, such as a new figure, without a new format. */
	if (is_as_written && invalid->type == SQL_ENUM)
		return error_set(
			&query->database->failure,
			"%s has a value in %s.%s that this pfmtop does not know; replay it with a newer pfmtop",
			query->database->name, table->name, invalid->name);
	snprintf(what, sizeof what, "a row of %s has changed", table->name);
	return database_expect(query->database, false, what);
}

static bool read_row(struct sql_query *query, void *row)
{
	sqlite3_stmt *statement = query->statement;
	int index = 0;

	for (struct sql_value *value = query->values; value < query->values + query->count; value++, index++) {
		if (value->kind == SQL_VALUE_INTEGER)
			value->integer = sqlite3_column_int64(statement, index);
		else if (value->kind == SQL_VALUE_TEXT)
			value->text = (const char *)sqlite3_column_text(statement, index);
		else if (sqlite3_column_type(statement, index) == SQLITE_NULL)
			value->real = NAN;
		else
			value->real = sqlite3_column_double(statement, index);
	}
	uint32_t checksum = sql_value_checksum(query->values, query->count);

	if (!query->table->has_checksum)
		query->database->checksum += checksum;
	return fill_row(query, row, query->table->has_checksum && sqlite3_column_int64(statement, index) == checksum);
}

bool sql_table_next(struct sql_query *query, void *row)
{
	struct database *database = query->database;

	if (query->packed.next)
		return pack_next_row(database, &query->packed, query->values + 1, query->count - 1) &&
		       fill_row(query, row, true);
	int result = query->statement && database_ok(database) ? sqlite3_step(query->statement) : SQLITE_DONE;

	if (database_check(database, result) && result == SQLITE_ROW && read_row(query, row))
		return true;
	sqlite3_reset(query->statement);
	query->statement = NULL;
	return false;
}

bool sql_table_first(struct sql_query query, void *row)
{
	bool found = sql_table_next(&query, row);

	sqlite3_reset(query.statement);
	return found;
}

bool sql_table_find(struct database *database, const struct sql_table *table, uint64_t value, void *row)
{
	return sql_table_first(sql_table_select_key(database, table, value), row);
}

bool sql_table_rows_equal(const struct sql_table *table, const void *a, const void *b)
{
	for (const struct sql_column *column = table->columns; column->name; column++)
		if (!sql_value_equals(column, a, b))
			return false;
	return true;
}

void sql_table_copy_row(const struct sql_table *table, void *to, const void *from)
{
	for (const struct sql_column *column = table->columns; column->name; column++)
		memcpy((char *)to + column->offset, (const char *)from + column->offset, column->size);
}
