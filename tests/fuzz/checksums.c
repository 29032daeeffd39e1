#include "tests/fuzz/checksums.h"

#include <string.h>

#include "src/store/schema.h"
#include "tests/fuzz/fuzz.h"

/* The hash is part of format 1, so this copy cannot fall behind the one in sql_table.c. */
static uint64_t mix(uint64_t hash, uint64_t value)
{
	hash = (hash ^ value) * UINT64_C(0x100000001b3);
	return hash ^ hash >> 32;
}

static uint64_t mix_value(uint64_t hash, enum sql_type type, sqlite3_value *value)
{
	if (type < SQL_REAL)
		return mix(hash, (uint64_t)sqlite3_value_int64(value));
	if (type == SQL_REAL) {
		uint64_t bits = sqlite3_value_type(value) == SQLITE_NULL;
		double number = sqlite3_value_double(value);

		if (number != 0)
			memcpy(&bits, &number, sizeof bits);
		return mix(hash, bits);
	}
	for (const unsigned char *text = sqlite3_value_text(value); text && *text; text++)
		hash = mix(hash, *text);
	return mix(hash, 0);
}

/* Takes a position in `schema_tables`, and then the columns. */
static void hash_row(sqlite3_context *context, int count, sqlite3_value **values)
{
	const struct sql_column *columns = schema_tables[sqlite3_value_int(values[0])]->columns;
	uint64_t hash = UINT64_C(0xcbf29ce484222325);

	for (int i = 1; i < count; i++)
		hash = mix_value(hash, columns[i - 1].type, values[i]);
	sqlite3_result_int(context, (int)(hash & INT32_MAX));
}

/* The table that keeps this one's checksums: itself, or the one whose `details` has their sum. */
static const struct sql_table *keeper_of(const struct sql_table *table)
{
	return table->has_checksum                          ? table
	       : strcmp(table->columns->name, "entry") == 0 ? &schema_entries
	                                                    : &schema_intervals;
}

static bool keeps_changed(const struct sql_table *keeper, uint64_t changed)
{
	for (int i = 0; i < SCHEMA_TABLES; i++)
		if (changed >> i & 1 && keeper_of(schema_tables[i]) == keeper)
			return true;
	return false;
}

static void append_hash(sqlite3_str *sql, int table, unsigned format)
{
	sqlite3_str_appendf(sql, "hash_row(%d", table);
	for (const struct sql_column *column = schema_tables[table]->columns; column->name && column->since <= format;
	     column++)
		sqlite3_str_appendf(sql, ", %s", column->name);
	sqlite3_str_appendall(sql, ")");
}

static void append_details(sqlite3_str *sql, const struct sql_table *keeper, unsigned format)
{
	sqlite3_str_appendf(sql, "UPDATE %s SET details = %d & (0", keeper->name, INT32_MAX);
	for (int i = 0; i < SCHEMA_TABLES; i++) {
		const struct sql_table *table = schema_tables[i];

		if (table == keeper || keeper_of(table) != keeper || table->since > format)
			continue;
		sqlite3_str_appendall(sql, " + (SELECT coalesce(sum(");
		append_hash(sql, i, format);
		sqlite3_str_appendf(sql, "), 0) FROM %s WHERE %s = %s.id)", table->name, table->columns->name,
		                    keeper->name);
	}
	sqlite3_str_appendall(sql, ");");
}

static unsigned format_of(sqlite3 *handle)
{
	sqlite3_stmt *statement = NULL;

	sqlite3_prepare_v2(handle, "PRAGMA user_version", -1, &statement, NULL);
	unsigned format = sqlite3_step(statement) == SQLITE_ROW ? (unsigned)sqlite3_column_int(statement, 0) : 0;

	sqlite3_finalize(statement);
	return format;
}

void checksums_fix(sqlite3 *handle, uint64_t changed)
{
	sqlite3_str *sql = sqlite3_str_new(handle);
	unsigned format = format_of(handle);

	sqlite3_create_function(handle, "hash_row", -1, SQLITE_UTF8, NULL, hash_row, NULL, NULL);
	for (int i = 0; i < SCHEMA_TABLES; i++) {
		if (schema_tables[i]->since > format || !keeps_changed(schema_tables[i], changed))
			continue;
		if (schema_tables[i] == &schema_intervals || schema_tables[i] == &schema_entries)
			append_details(sql, schema_tables[i], format);
		sqlite3_str_appendf(sql, "UPDATE %s SET checksum = ", schema_tables[i]->name);
		append_hash(sql, i, format);
		sqlite3_str_appendall(sql, ";");
	}
	char *text = sqlite3_str_finish(sql);

	REQUIRE_OF(sqlite3_errmsg(handle), sqlite3_exec(handle, text, NULL, NULL, NULL) == SQLITE_OK);
	sqlite3_free(text);
}
