/*
 * The packed rows of a flight recorder. The input is read as a pack's expanded bytes, and whatever rows it yields must
 * come back the same when they are packed again.
 */
#include <math.h>
#include <sqlite3.h>
#include <stdlib.h>
#include <string.h>

#include "src/base/compression.h"
#include "src/store/pack.h"
#include "tests/fuzz/fuzz.h"

enum {
	COLUMN_COUNT = 6,
	INPUT_ID = 1, /* seeds.py begins its packs with it. */
	COPY_ID = 2,
};

struct row {
	struct sql_value values[COLUMN_COUNT];
};

static const struct row zeros = { {
	{ SQL_VALUE_INTEGER, .integer = 0 },
	{ SQL_VALUE_REAL, .real = 0 },
	{ SQL_VALUE_TEXT, .text = "" },
	{ SQL_VALUE_INTEGER, .integer = 0 },
	{ SQL_VALUE_REAL, .real = 0 },
	{ SQL_VALUE_TEXT, .text = "" },
} };

static void store_input(struct database *database, const uint8_t *data, size_t size)
{
	sqlite3_stmt *insertion = database_prepare(database, "INSERT INTO interval_packs VALUES (?1, ?2, ?3)");
	size_t compressed_size = 0;
	void *compressed = compression_shrink(data, size, &compressed_size);

	sqlite3_bind_int64(insertion, 1, INPUT_ID);
	sqlite3_bind_int64(insertion, 2, (int64_t)size);
	sqlite3_bind_blob(insertion, 3, compressed, (int)compressed_size, free);
	REQUIRE(sqlite3_step(insertion) == SQLITE_DONE);
	sqlite3_reset(insertion);
}

static void copy_section(struct database *database, unsigned section)
{
	struct pack_rows rows = pack_read(database, PACK_OF_INTERVAL, INPUT_ID, section);

	for (struct row row = zeros; pack_next_row(database, &rows, row.values, COLUMN_COUNT);)
		pack_add_row(database, section, row.values, COLUMN_COUNT);
}

static bool is_same(struct sql_value value, struct sql_value other)
{
	if (value.kind == SQL_VALUE_TEXT)
		return strcmp(value.text, other.text) == 0;
	if (value.kind == SQL_VALUE_REAL)
		return value.real == other.real || (isnan(value.real) && isnan(other.real));
	return value.integer == other.integer;
}

static void compare_section(struct database *database, unsigned section)
{
	struct pack_rows rows = pack_read(database, PACK_OF_INTERVAL, INPUT_ID, section);
	struct pack_rows copies = pack_read(database, PACK_OF_ENTRY, COPY_ID, section);
	struct row copy = zeros;

	for (struct row row = zeros; pack_next_row(database, &rows, row.values, COLUMN_COUNT);) {
		REQUIRE(pack_next_row(database, &copies, copy.values, COLUMN_COUNT));
		for (size_t i = 0; i < COLUMN_COUNT; i++)
			REQUIRE(is_same(row.values[i], copy.values[i]));
	}
	REQUIRE(!pack_next_row(database, &copies, copy.values, COLUMN_COUNT) && database_ok(database));
}

void fuzz_one(const uint8_t *data, size_t size)
{
	struct database database;

	database_init(&database, "packs.db", true);
	REQUIRE(sqlite3_open(":memory:", &database.handle) == SQLITE_OK);
	pack_enable(&database);
	store_input(&database, data, size);
	for (unsigned section = 0; section < PACK_SECTIONS; section++)
		copy_section(&database, section);
	if (database_ok(&database)) {
		pack_write(&database, PACK_OF_ENTRY, COPY_ID);
		for (unsigned section = 0; section < PACK_SECTIONS; section++)
			compare_section(&database, section);
	} else {
		fuzz_require_error(&database.failure);
	}
	pack_disable(&database);
	database_close(&database);
}
