#include "src/store/sql_table.h"

#include <inttypes.h>
#include <math.h>
#include <sqlite3.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "src/base/text.h"

enum {
	DIGITS = 21 /* The most that a number in a list takes, with its comma. */
};

static const double largest_real = 1e30, latest_time = 1e11;

/* 64-bit FNV-1a, a value at a time. It is part of the format. */
#define HASH_START UINT64_C(0xcbf29ce484222325)

static uint64_t mix(uint64_t hash, uint64_t value)
{
	hash = (hash ^ value) * UINT64_C(0x100000001b3);
	return hash ^ hash >> 32;
}

static uint64_t mix_real(uint64_t hash, double number)
{
	uint64_t bits = 0;

	if (!isnan(number) && number != 0)
		memcpy(&bits, &number, sizeof bits);
	return mix(hash, isnan(number) ? 1 : bits);
}

static uint64_t mix_text(uint64_t hash, const char *text)
{
	for (; text && *text; text++)
		hash = mix(hash, (unsigned char)*text);
	return mix(hash, 0);
}

static uint32_t to_checksum(uint64_t hash)
{
	return (uint32_t)hash & INT32_MAX;
}

uint32_t sql_table_take_checksum(struct database *database)
{
	uint32_t sum = to_checksum(database->checksum);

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

void sql_table_create(struct database *database, const struct sql_table *table)
{
	static const char *const types[] = {
		"INTEGER", "INTEGER", "INTEGER", "NUMERIC", "TEXT", "TEXT", "TEXT", "TEXT"
	};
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
static const char key_clause[] = "", insert_clause[] = "INSERT";

/* The cached statement for a clause. NULL on failure, and if the file's format lacks the table. */
static sqlite3_stmt *prepare(struct database *database, const struct sql_table *table, const char *clause)
{
	sqlite3_stmt **cached = database_cached(database, table, clause);

	if (*cached || !database_ok(database) || table->since > database->format)
		return database_ok(database) ? *cached : NULL;
	sqlite3_str *sql = sqlite3_str_new(NULL);

	sqlite3_str_appendf(sql, clause == insert_clause ? "INSERT INTO %s VALUES (" : "SELECT ", table->name);
	for (const struct sql_column *column = table->columns; has_column(database, column); column++)
		sqlite3_str_appendf(sql, "%s%s", column == table->columns ? "" : ", ",
		                    clause == insert_clause ? "?" : column->name);
	if (table->has_checksum)
		sqlite3_str_appendall(sql, clause == insert_clause ? ", ?" : ", checksum");
	if (clause == insert_clause)
		sqlite3_str_appendall(sql, ")");
	else if (clause == key_clause)
		sqlite3_str_appendf(sql, " FROM %s WHERE %s = ?1 ORDER BY %s", table->name, table->columns->name,
		                    table->key);
	else
		sqlite3_str_appendf(sql, " FROM %s WHERE %s", table->name, clause);
	char *text = alloc_check(sqlite3_str_finish(sql));

	database_check(database,
	               sqlite3_prepare_v3(database->handle, text, -1, SQLITE_PREPARE_PERSISTENT, cached, NULL));
	sqlite3_free(text);
	return *cached;
}

static int64_t integer_at(const struct sql_column *column, const void *at)
{
	if (column->size == sizeof(uint8_t))
		return *(const uint8_t *)at;
	if (column->size == sizeof(uint64_t))
		return *(const int64_t *)at;
	return column->type == SQL_SIGNED ? *(const int32_t *)at : (int64_t) * (const uint32_t *)at;
}

const char *sql_table_choice(const struct sql_column *column, size_t value)
{
	return *(const char *const *)((const char *)column->choices + value * column->choice_size);
}

static char *print_list(const uint64_t *numbers, size_t count)
{
	while (count > 0 && numbers[count - 1] == 0)
		count--;
	char *text = alloc_zeroed(count + 1, DIGITS);
	char *end = stpcpy(text, "[");

	for (size_t i = 0; i < count; i++)
		end += sprintf(end, i ? ",%" PRIu64 : "%" PRIu64, numbers[i]);
	*end = ']';
	return text;
}

static uint64_t bind_column(sqlite3_stmt *statement, int index, const struct sql_column *column, const void *at,
                            uint64_t hash)
{
	if (column->type == SQL_REAL) {
		sqlite3_bind_double(statement, index, *(const double *)at);
		return mix_real(hash, *(const double *)at);
	}
	if (column->type < SQL_REAL) {
		sqlite3_bind_int64(statement, index, integer_at(column, at));
		return mix(hash, (uint64_t)integer_at(column, at));
	}
	const char *text = column->type == SQL_TEXT     ? at
	                   : column->type == SQL_STRING ? *(const char *const *)at
	                   : column->type == SQL_ENUM   ? sql_table_choice(column, (size_t)integer_at(column, at))
	                                                : print_list(at, column->size / sizeof(uint64_t));

	hash = mix_text(hash, text);
	sqlite3_bind_text(statement, index, text, -1, column->type == SQL_LIST ? free : SQLITE_STATIC);
	return hash;
}

void sql_table_write(struct database *database, const struct sql_table *table, const void *row)
{
	sqlite3_stmt *statement = prepare(database, table, insert_clause);
	uint64_t hash = HASH_START;
	int index = 1;

	if (!statement)
		return;
	for (const struct sql_column *column = table->columns; has_column(database, column); column++)
		hash = bind_column(statement, index++, column, (const char *)row + column->offset, hash);
	if (table->has_checksum)
		sqlite3_bind_int64(statement, index, to_checksum(hash));
	else
		database->checksum += to_checksum(hash);
	database_check(database, sqlite3_step(statement));
	sqlite3_reset(statement);
}

struct sql_query sql_table_select(struct database *database, const struct sql_table *table, const char *clause,
                                  uint64_t first, uint64_t second)
{
	struct sql_query query = { database, table, prepare(database, table, clause) };

	for (int i = 1; query.statement && i <= sqlite3_bind_parameter_count(query.statement); i++)
		sqlite3_bind_int64(query.statement, i, (int64_t)(i == 1 ? first : second));
	return query;
}

struct sql_query sql_table_select_key(struct database *database, const struct sql_table *table, uint64_t value)
{
	return sql_table_select(database, table, key_clause, value, 0);
}

/* False if the value does not fit into the member. */
static bool set_integer(const struct sql_column *column, void *at, int64_t value)
{
	if (column->size == sizeof(uint8_t))
		*(uint8_t *)at = (uint8_t)(column->type == SQL_BOOL ? value != 0 : value);
	else if (column->size == sizeof(uint64_t))
		*(int64_t *)at = value;
	else
		*(uint32_t *)at = (uint32_t)value;
	return integer_at(column, at) == value;
}

static bool parse_list(const char *text, uint64_t *numbers, size_t count)
{
	char *end = NULL;

	memset(numbers, 0, count * sizeof *numbers);
	if (*text++ != '[')
		return false;
	for (size_t i = 0; i < count && *text && *text != ']'; i++, text = end + (*end == ','))
		numbers[i] = strtoull(text, &end, 10);
	return strcmp(text, "]") == 0;
}

static bool set_text(const struct sql_column *column, void *at, const char *text)
{
	if (column->type == SQL_LIST)
		return parse_list(text, at, column->size / sizeof(uint64_t));
	if (column->type == SQL_STRING)
		*(const char **)at = text;
	if (column->type == SQL_TEXT)
		text_copy_clean(at, column->size, text);
	for (size_t i = 0; i < column->choice_count; i++)
		if (sql_table_choice(column, i) && strcmp(sql_table_choice(column, i), text) == 0)
			return set_integer(column, at, (int64_t)i);
	return column->type != SQL_ENUM;
}

static bool read_column(sqlite3_stmt *statement, int index, const struct sql_column *column, void *at, uint64_t *hash)
{
	if (column->type == SQL_REAL) {
		double number = sqlite3_column_type(statement, index) == SQLITE_NULL
		                        ? NAN
		                        : sqlite3_column_double(statement, index);

		*(double *)at = number;
		*hash = mix_real(*hash, number);
		return isnan(number) || fabs(number) < largest_real;
	}
	if (column->type < SQL_REAL) {
		int64_t value = sqlite3_column_int64(statement, index);

		*hash = mix(*hash, (uint64_t)value);
		return set_integer(column, at, value);
	}
	const char *text = (const char *)sqlite3_column_text(statement, index);

	*hash = mix_text(*hash, text);
	return set_text(column, at, text ? text : "");
}

static bool read_row(const struct sql_query *query, void *row)
{
	struct database *database = query->database;
	const struct sql_table *table = query->table;
	const struct sql_column *invalid = NULL;
	uint64_t hash = HASH_START;
	int index = 0;
	char what[64];

	for (const struct sql_column *column = table->columns; has_column(database, column); column++)
		if (!read_column(query->statement, index++, column, (char *)row + column->offset, &hash))
			invalid = column;
	bool is_as_written = table->has_checksum && sqlite3_column_int64(query->statement, index) == to_checksum(hash);

	if (!table->has_checksum)
		database->checksum += to_checksum(hash);
	if (!invalid && (is_as_written || !table->has_checksum))
		return true;
	/* A later release may add a value, such as a new figure, without a new format. */
	if (is_as_written && invalid->type == SQL_ENUM)
		return error_set(
			&database->failure,
			"%s has a value in %s.%s that this pfmtop does not know; replay it with a newer pfmtop",
			database->name, table->name, invalid->name);
	snprintf(what, sizeof what, "a row of %s has changed", table->name);
	return database_expect(database, false, what);
}

bool sql_table_next(struct sql_query *query, void *row)
{
	struct database *database = query->database;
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

static bool members_equal(const struct sql_column *column, const void *a, const void *b)
{
	if (column->type != SQL_STRING)
		return (column->type == SQL_TEXT ? strcmp(a, b) : memcmp(a, b, column->size)) == 0;
	const char *first = *(const char *const *)a;
	const char *second = *(const char *const *)b;

	return first == second || (first && second && strcmp(first, second) == 0);
}

bool sql_table_rows_equal(const struct sql_table *table, const void *a, const void *b)
{
	for (const struct sql_column *column = table->columns; column->name; column++)
		if (!members_equal(column, (const char *)a + column->offset, (const char *)b + column->offset))
			return false;
	return true;
}

void sql_table_copy_row(const struct sql_table *table, void *to, const void *from)
{
	for (const struct sql_column *column = table->columns; column->name; column++)
		memcpy((char *)to + column->offset, (const char *)from + column->offset, column->size);
}
