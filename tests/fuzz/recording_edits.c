#include "tests/fuzz/recording_edits.h"

#include <stdlib.h>
#include <string.h>

#include "src/base/alloc.h"
#include "src/store/schema.h"
#include "tests/fuzz/checksums.h"

enum {
	MOST_EDITS = 12,
	LONG_TEXT_REPEATS = 300,
};

enum action {
	ACTION_SET,
	ACTION_SET_ALL, /* In every row. */
	ACTION_COPY, /* The row, with this value in the copy. */
	ACTION_DELETE,
	ACTION_COUNT,
};

enum value_kind {
	KIND_SMALL, /* A byte. */
	KIND_EDGE, /* A byte for one of `edges`. */
	KIND_INTEGER, /* Eight bytes. */
	KIND_REAL, /* Likewise. */
	KIND_TEXT, /* A byte for its length, and the text. */
	KIND_LONG_TEXT, /* The same, to be repeated. */
	KIND_CHOICE, /* A byte for one of the column's names; in any other column, as KIND_SMALL. */
	KIND_COUNT,
};

/* In SQL. */
static const char *const edges[] = {
	"NULL",       "-1",         "''",      "999",     "65536",   "2147483647", "-2147483648",
	"4294967295", "4294967296", "1 << 53", "1 << 62", "1 << 63", "~(1 << 63)", "1e-300",
	"0.5",        "9e29",       "-9e29",   "1e308",   "-1e308",  "9e999",      "'[18446744073709551615,1,-1]'",
};

static void bind_value(sqlite3_stmt *statement, struct input *input, enum value_kind kind,
                       const struct sql_column *column)
{
	uint64_t number = fuzz_take(input, kind == KIND_INTEGER || kind == KIND_REAL ? sizeof number : 1);
	double real = 0;

	memcpy(&real, &number, sizeof real);
	if (kind == KIND_TEXT || kind == KIND_LONG_TEXT) {
		size_t length = number * (kind == KIND_TEXT ? 1 : LONG_TEXT_REPEATS);
		uint8_t *text = alloc_zeroed(length + 1, 1);

		for (size_t i = 0; i < length; i++)
			text[i] = i < number ? (uint8_t)fuzz_take(input, 1) : text[i - number];
		sqlite3_bind_text(statement, 1, (char *)text, (int)length, free);
	} else if (kind == KIND_CHOICE && column->choice_count) {
		sqlite3_bind_text(statement, 1, sql_value_choice(column, number % column->choice_count), -1,
		                  SQLITE_STATIC);
	} else if (kind == KIND_REAL) {
		sqlite3_bind_double(statement, 1, real);
	} else {
		sqlite3_bind_int64(statement, 1, (int64_t)number);
	}
}

/* For sqlite3_free(). */
static char *write_sql(enum action action, const struct sql_table *table, int row, const struct sql_column *column,
                       const char *value)
{
	sqlite3_str *sql = sqlite3_str_new(NULL);

	if (action == ACTION_DELETE) {
		sqlite3_str_appendf(sql, "DELETE FROM %s", table->name);
	} else if (action == ACTION_COPY) {
		sqlite3_str_appendf(sql, "REPLACE INTO %s ", table->name);
		for (const struct sql_column *each = table->columns; each->name; each++)
			sqlite3_str_appendf(sql, "%s%s", each == table->columns ? "(" : ", ", each->name);
		sqlite3_str_appendall(sql, ") SELECT ");
		for (const struct sql_column *each = table->columns; each->name; each++)
			sqlite3_str_appendf(sql, "%s%s", each == table->columns ? "" : ", ",
			                    each == column ? value : each->name);
		sqlite3_str_appendf(sql, " FROM %s", table->name);
	} else {
		sqlite3_str_appendf(sql, "UPDATE OR REPLACE %s SET %s = %s", table->name, column->name, value);
	}
	if (action != ACTION_SET_ALL)
		sqlite3_str_appendf(sql,
		                    " WHERE (%s) IN (SELECT %s FROM %s ORDER BY %s LIMIT 1"
		                    " OFFSET %d %% (SELECT max(1, count(*)) FROM %s))",
		                    table->key, table->key, table->name, table->key, row, table->name);
	return sqlite3_str_finish(sql);
}

/* Returns a bit for the table. */
static uint64_t apply_one(sqlite3 *handle, struct input *input)
{
	uint64_t table_index = fuzz_take(input, 1) % SCHEMA_TABLES;
	const struct sql_table *table = schema_tables[table_index];
	int row = (int)fuzz_take(input, 1);
	const struct sql_column *column = table->columns;

	for (uint64_t position = fuzz_take(input, 1); position > 0; position--)
		column = column[1].name ? column + 1 : table->columns;
	enum action action = fuzz_take(input, 1) % ACTION_COUNT;
	enum value_kind kind = fuzz_take(input, 1) % KIND_COUNT;
	char *sql = write_sql(action, table, row, column,
	                      kind == KIND_EDGE ? edges[fuzz_take(input, 1) % COUNT_OF(edges)] : "?1");
	sqlite3_stmt *statement = NULL;

	REQUIRE_OF(sql, sqlite3_prepare_v2(handle, sql, -1, &statement, NULL) == SQLITE_OK);
	if (kind != KIND_EDGE)
		bind_value(statement, input, kind, column);
	sqlite3_step(statement); /* A key refuses some values, and then nothing changes. */
	sqlite3_finalize(statement);
	sqlite3_free(sql);
	return UINT64_C(1) << table_index;
}

static void upgrade(sqlite3 *handle)
{
	struct database database = { handle, .format = SCHEMA_FORMAT };
	sqlite3_str *sql = sqlite3_str_new(NULL);

	for (const struct sql_table *const *table = schema_tables; table < schema_tables + SCHEMA_TABLES; table++) {
		if ((*table)->since)
			sql_table_create(&database, *table);
		for (const struct sql_column *column = (*table)->columns; column->name; column++)
			if (column->since)
				sqlite3_str_appendf(sql, "ALTER TABLE %s ADD %s DEFAULT %s;", (*table)->name,
				                    column->name, column->type == SQL_LIST ? "'[]'" : "NULL");
	}
	sqlite3_str_appendf(
		sql,
		"INSERT INTO machine (interval, user, idle, cpu_busy, forks, cpu_pressure)"
		" SELECT id, 0.25, 0.75, '[50,-1,null,0]', id, 0.5 FROM intervals; PRAGMA user_version = %d",
		SCHEMA_FORMAT);
	char *text = sqlite3_str_finish(sql);

	database_run(&database, text);
	REQUIRE_OF(database.failure.message, database_ok(&database));
	sqlite3_free(text);
	checksums_fix(handle, UINT64_MAX);
}

void recording_edits_upgrade(const char *path)
{
	sqlite3 *handle = NULL;

	REQUIRE(sqlite3_open(path, &handle) == SQLITE_OK);
	sqlite3_exec(handle, "PRAGMA synchronous = OFF", NULL, NULL, NULL);
	if (sqlite3_table_column_metadata(handle, NULL, schema_machine.name, NULL, NULL, NULL, NULL, NULL, NULL) !=
	    SQLITE_OK)
		upgrade(handle);
	sqlite3_close(handle);
}

void recording_edits_apply(const char *original, struct input *input, const char *copy)
{
	size_t size = 0;
	void *bytes = fuzz_read_file(original, &size);
	sqlite3 *handle = NULL;
	sqlite3_int64 length = (sqlite3_int64)size;
	uint64_t changed = 0;

	REQUIRE(sqlite3_open(":memory:", &handle) == SQLITE_OK);
	REQUIRE(sqlite3_deserialize(handle, "main", memcpy(alloc_check(sqlite3_malloc64(size)), bytes, size), length,
	                            length,
	                            SQLITE_DESERIALIZE_FREEONCLOSE | SQLITE_DESERIALIZE_RESIZEABLE) == SQLITE_OK);
	free(bytes);
	for (int i = 0; i < MOST_EDITS && input->size > 0; i++)
		changed |= apply_one(handle, input);
	checksums_fix(handle, changed);
	bytes = alloc_check(sqlite3_serialize(handle, "main", &length, SQLITE_SERIALIZE_NOCOPY));
	fuzz_write_file(copy, "w", bytes, (size_t)length);
	sqlite3_close(handle);
}
