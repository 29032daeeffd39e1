#include "tests/fuzz/forge.h"

#include <string.h>

#include "src/store/schema.h"
#include "tests/fuzz/fuzz.h"

const struct relation *const forge_tables[FORGE_TABLE_COUNT] = {
	&schema_run,       &schema_ending,        &schema_metrics,        &schema_events,      &schema_intervals,
	&schema_tasks,     &schema_states,        &schema_counts,         &schema_totals,      &schema_entries,
	&schema_profiles,  &schema_profile_steps, &schema_modules,        &schema_symbols,     &schema_frames,
	&schema_nodes,     &schema_stacks,        &schema_gains,          &schema_code,        &schema_triggers,
	&schema_functions, &schema_call_steps,    &schema_call_functions, &schema_call_totals, &schema_kept_calls,
	&schema_calls,
};

/* The hash is part of format 1, so this copy cannot fall behind the one in relation.c. */
static uint64_t mix(uint64_t hash, uint64_t value)
{
	hash = (hash ^ value) * UINT64_C(0x100000001b3);
	return hash ^ hash >> 32;
}

static uint64_t mix_value(uint64_t hash, enum field_type type, sqlite3_value *value)
{
	if (type < FIELD_REAL)
		return mix(hash, (uint64_t)sqlite3_value_int64(value));
	if (type == FIELD_REAL) {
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

/* Takes a position in `forge_tables`, and then the columns. */
static void hash_row(sqlite3_context *context, int count, sqlite3_value **values)
{
	const struct field *fields = forge_tables[sqlite3_value_int(values[0])]->fields;
	uint64_t hash = UINT64_C(0xcbf29ce484222325);

	for (int i = 1; i < count; i++)
		hash = mix_value(hash, fields[i - 1].type, values[i]);
	sqlite3_result_int(context, (int)(hash & INT32_MAX));
}

static void append_hash(sqlite3_str *sql, int table)
{
	sqlite3_str_appendf(sql, "hash_row(%d", table);
	for (const struct field *field = forge_tables[table]->fields; field->name; field++)
		sqlite3_str_appendf(sql, ", %s", field->name);
	sqlite3_str_appendall(sql, ")");
}

/* The table whose `details` sum the hashes of this one's rows; or itself, if it is sealed. */
static const struct relation *sealer_of(const struct relation *table)
{
	return table->is_sealed                            ? table
	       : strcmp(table->fields->name, "entry") == 0 ? &schema_entries
	                                                   : &schema_intervals;
}

static void append_details(sqlite3_str *sql, const struct relation *sealer)
{
	sqlite3_str_appendf(sql, "UPDATE %s SET details = %d & (0", sealer->name, INT32_MAX);
	for (int i = 0; i < FORGE_TABLE_COUNT; i++) {
		const struct relation *table = forge_tables[i];

		if (table == sealer || sealer_of(table) != sealer)
			continue;
		sqlite3_str_appendall(sql, " + (SELECT coalesce(sum(");
		append_hash(sql, i);
		sqlite3_str_appendf(sql, "), 0) FROM %s WHERE %s = %s.id)", table->name, table->fields->name,
		                    sealer->name);
	}
	sqlite3_str_appendall(sql, ");");
}

static bool needs_sealing(const struct relation *sealer, uint32_t changed)
{
	for (int i = 0; i < FORGE_TABLE_COUNT; i++)
		if (changed >> i & 1 && sealer_of(forge_tables[i]) == sealer)
			return true;
	return false;
}

void forge_checksums(sqlite3 *handle, uint32_t changed)
{
	sqlite3_str *sql = sqlite3_str_new(handle);

	sqlite3_create_function(handle, "hash_row", -1, SQLITE_UTF8, NULL, hash_row, NULL, NULL);
	for (int i = 0; i < FORGE_TABLE_COUNT; i++) {
		if (!needs_sealing(forge_tables[i], changed))
			continue;
		if (forge_tables[i] == &schema_intervals || forge_tables[i] == &schema_entries)
			append_details(sql, forge_tables[i]);
		sqlite3_str_appendf(sql, "UPDATE %s SET checksum = ", forge_tables[i]->name);
		append_hash(sql, i);
		sqlite3_str_appendall(sql, ";");
	}
	char *text = sqlite3_str_finish(sql);

	REQUIRE_OF(sqlite3_errmsg(handle), sqlite3_exec(handle, text, NULL, NULL, NULL) == SQLITE_OK);
	sqlite3_free(text);
}
