#include "src/store/pack.h"

#include <endian.h>
#include <math.h>
#include <sqlite3.h>
#include <stdlib.h>
#include <string.h>

#include "src/base/alloc.h"
#include "src/base/compression.h"

/* How a real number is stored. It is in the two lowest bits of a varint. */
enum real_form {
	REAL_WHOLE,
	REAL_FLOAT,
	REAL_DOUBLE,
	REAL_UNKNOWN,
};

struct bytes {
	uint8_t *items;
	size_t count, capacity;
};

struct section {
	struct bytes bytes;
	/* The last row: for a number its bits, and for a text its offset in `bytes`, or 0 if it is empty. */
	uint64_t last[MAX_SQL_COLUMNS];
};

struct read_pack {
	uint64_t id; /* Or 0. */
	uint8_t *bytes;
	struct pack_rows sections[PACK_SECTIONS];
};

struct packs {
	struct section sections[PACK_SECTIONS];
	struct read_pack read[PACK_KIND_COUNT];
};

#define FOR_EACH_KIND(before, after)                                                                                   \
	{                                                                                                              \
		NULL, before "interval_packs" after, before "entry_packs" after                                        \
	}

static const char *const creations[] =
	FOR_EACH_KIND("CREATE TABLE ", " (id INTEGER PRIMARY KEY, size INTEGER, bytes BLOB)");
static const char *const insertions[] = FOR_EACH_KIND("INSERT INTO ", " VALUES (?1, ?2, ?3)");
static const char *const selections[] = FOR_EACH_KIND("SELECT size, bytes FROM ", " WHERE id = ?1");

static const atomic_bool is_cancelled = false;
static const char damage[] = "a pack of rows has changed";

void pack_enable(struct database *database)
{
	database->packs = alloc_zeroed(1, sizeof *database->packs);
	for (enum pack_kind kind = PACK_OF_INTERVAL; database->is_writing && kind < PACK_KIND_COUNT; kind++)
		database_run(database, creations[kind]);
}

void pack_disable(struct database *database)
{
	for (size_t i = 0; database->packs && i < PACK_SECTIONS; i++)
		free(database->packs->sections[i].bytes.items);
	for (size_t i = 0; database->packs && i < PACK_KIND_COUNT; i++)
		free(database->packs->read[i].bytes);
	free(database->packs);
	database->packs = NULL;
}

bool pack_is_in_file(struct database *database)
{
	return database_number(database, "SELECT 1 FROM sqlite_master WHERE name = 'interval_packs'", 0) > 0;
}

/* Writing */

static void put_bytes(struct bytes *bytes, const void *from, size_t size)
{
	if (bytes->count + size > bytes->capacity) {
		bytes->capacity = 2 * (bytes->count + size);
		bytes->items = alloc_resize(bytes->items, bytes->capacity, 1);
	}
	memcpy(bytes->items + bytes->count, from, size);
	bytes->count += size;
}

static void put_varint(struct bytes *bytes, uint64_t number)
{
	uint8_t digits[10];
	size_t count = 0;

	for (; number >= 0x80; number >>= 7)
		digits[count++] = (uint8_t)(number | 0x80);
	digits[count++] = (uint8_t)number;
	put_bytes(bytes, digits, count);
}

/* Makes small negative numbers small positive ones. */
static uint64_t zigzag(uint64_t number)
{
	return number << 1 ^ -(number >> 63);
}

static uint64_t bits_of(double number)
{
	uint64_t bits = 0;

	memcpy(&bits, &number, sizeof bits);
	return bits;
}

static void put_real(struct bytes *bytes, double number)
{
	float narrow = fabs(number) < 0x1p100 ? (float)number : 0;
	uint32_t narrow_bits = 0;
	uint64_t bits = htole64(bits_of(number));

	memcpy(&narrow_bits, &narrow, sizeof narrow_bits);
	narrow_bits = htole32(narrow_bits);
	if (isnan(number)) {
		put_varint(bytes, REAL_UNKNOWN);
	} else if (fabs(number) < 0x1p60 && number == trunc(number)) {
		put_varint(bytes, zigzag((uint64_t)(int64_t)number) << 2 | REAL_WHOLE);
	} else if (narrow == number) {
		put_varint(bytes, REAL_FLOAT);
		put_bytes(bytes, &narrow_bits, sizeof narrow_bits);
	} else {
		put_varint(bytes, REAL_DOUBLE);
		put_bytes(bytes, &bits, sizeof bits);
	}
}

static bool has_changed(const struct section *section, uint64_t last, const struct sql_value *value)
{
	if (value->kind == SQL_VALUE_TEXT)
		return strcmp(last ? (const char *)section->bytes.items + last : "", value->text ? value->text : "") !=
		       0;
	return last != (value->kind == SQL_VALUE_REAL ? bits_of(value->real) : (uint64_t)value->integer);
}

static void put_value(struct bytes *bytes, uint64_t *last, const struct sql_value *value)
{
	if (value->kind == SQL_VALUE_TEXT) {
		const char *text = value->text ? value->text : "";

		*last = bytes->count;
		put_bytes(bytes, text, strlen(text) + 1);
	} else if (value->kind == SQL_VALUE_REAL) {
		*last = bits_of(value->real);
		put_real(bytes, value->real);
	} else {
		put_varint(bytes, zigzag((uint64_t)value->integer - *last));
		*last = (uint64_t)value->integer;
	}
}

void pack_add_row(struct database *database, unsigned section_number, const struct sql_value *values, size_t count)
{
	struct section *section = &database->packs->sections[section_number];
	uint64_t changed = 0;

	for (size_t i = 0; i < count; i++)
		changed |= (uint64_t)has_changed(section, section->last[i], &values[i]) << i;
	put_varint(&section->bytes, changed);
	for (size_t i = 0; i < count; i++)
		if (changed >> i & 1)
			put_value(&section->bytes, &section->last[i], &values[i]);
}

/* Moves the sections into one run of bytes. */
static struct bytes join_sections(struct packs *packs, uint64_t id)
{
	struct bytes joined = { 0 };

	put_varint(&joined, id);
	for (unsigned i = 0; i < PACK_SECTIONS; i++) {
		struct section *section = &packs->sections[i];

		if (section->bytes.count == 0)
			continue;
		put_varint(&joined, i);
		put_varint(&joined, section->bytes.count);
		put_bytes(&joined, section->bytes.items, section->bytes.count);
		free(section->bytes.items);
		*section = (struct section){ 0 };
	}
	return joined;
}

void pack_write(struct database *database, enum pack_kind kind, uint64_t id)
{
	if (!database->packs)
		return;
	struct bytes joined = join_sections(database->packs, id);
	sqlite3_stmt *statement = database_prepare(database, insertions[kind]);
	size_t size = 0;

	if (joined.count > MAX_PACK_BYTES)
		error_set(&database->failure, "cannot record over %d MiB at a time in %s; give a shorter interval",
		          MAX_PACK_BYTES >> 20, database->name);
	if (statement && database_ok(database)) {
		void *compressed = compression_shrink(joined.items, joined.count, &size);

		sqlite3_bind_int64(statement, 1, (int64_t)id);
		sqlite3_bind_int64(statement, 2, (int64_t)joined.count);
		sqlite3_bind_blob(statement, 3, compressed, (int)size, free);
		database_check(database, sqlite3_step(statement));
		sqlite3_reset(statement);
	}
	free(joined.items);
}

/* Reading. After a fault, `next` is NULL and all that is taken is 0. */

static const uint8_t *take_bytes(struct pack_rows *rows, uint64_t size)
{
	const uint8_t *taken = rows->next && size <= (uint64_t)(rows->end - rows->next) ? rows->next : NULL;

	rows->next = taken ? taken + size : NULL;
	return taken;
}

static uint64_t take_varint(struct pack_rows *rows)
{
	uint64_t number = 0;
	const uint8_t *digit = NULL;

	for (unsigned shift = 0; shift < 64 && (digit = take_bytes(rows, 1)); shift += 7) {
		number |= (uint64_t)(*digit & 0x7f) << shift;
		if (*digit < 0x80)
			return number;
	}
	rows->next = NULL;
	return 0;
}

static uint64_t unzigzag(uint64_t number)
{
	return number >> 1 ^ -(number & 1);
}

static uint64_t take_little_endian(struct pack_rows *rows, size_t size)
{
	const uint8_t *bytes = take_bytes(rows, size);
	uint64_t number = 0;

	if (bytes)
		memcpy(&number, bytes, size);
	return le64toh(number);
}

static double take_real(struct pack_rows *rows)
{
	uint64_t head = take_varint(rows);
	double number = NAN;

	if ((head & 3) == REAL_WHOLE)
		return (double)(int64_t)unzigzag(head >> 2);
	if (head == REAL_FLOAT) {
		uint32_t bits = (uint32_t)take_little_endian(rows, sizeof bits);
		float narrow = 0;

		memcpy(&narrow, &bits, sizeof narrow);
		return narrow;
	}
	if (head == REAL_DOUBLE) {
		uint64_t bits = take_little_endian(rows, sizeof bits);

		memcpy(&number, &bits, sizeof number);
	}
	return number;
}

static const char *take_text(struct pack_rows *rows)
{
	return rows->next ? (const char *)take_bytes(
				    rows, 1 + strnlen((const char *)rows->next, (size_t)(rows->end - rows->next)))
	                  : NULL;
}

static bool find_sections(struct read_pack *pack, uint64_t id, size_t size)
{
	struct pack_rows all = { pack->bytes, pack->bytes + size };

	if (take_varint(&all) != id)
		return false;
	while (all.next && all.next < all.end) {
		uint64_t section = take_varint(&all);
		const uint8_t *first = take_bytes(&all, take_varint(&all));

		if (section >= PACK_SECTIONS)
			return false;
		pack->sections[section] = (struct pack_rows){ first, all.next };
	}
	return all.next;
}

static void load_pack(struct database *database, enum pack_kind kind, uint64_t id)
{
	struct read_pack *pack = &database->packs->read[kind];
	sqlite3_stmt *statement = database_prepare(database, selections[kind]);

	free(pack->bytes);
	*pack = (struct read_pack){ 0 };
	if (!statement)
		return;
	sqlite3_bind_int64(statement, 1, (int64_t)id);
	int result = sqlite3_step(statement);

	if (database_check(database, result) &&
	    database_expect(database, result == SQLITE_ROW, "a pack of rows is missing")) {
		uint64_t size = (uint64_t)sqlite3_column_int64(statement, 0);
		const void *compressed = sqlite3_column_blob(statement, 1);

		pack->bytes = size <= MAX_PACK_BYTES ? alloc_zeroed(size + 1, 1) : NULL;
		bool is_whole =
			pack->bytes && compression_expand(compressed, (size_t)sqlite3_column_bytes(statement, 1),
		                                          pack->bytes, size, &is_cancelled);

		if (database_expect(database, is_whole && find_sections(pack, id, size), damage))
			pack->id = id;
	}
	sqlite3_reset(statement);
}

struct pack_rows pack_read(struct database *database, enum pack_kind kind, uint64_t id, unsigned section)
{
	const struct read_pack *pack = &database->packs->read[kind];

	if (pack->id != id)
		load_pack(database, kind, id);
	return database_ok(database) ? pack->sections[section] : (struct pack_rows){ 0 };
}

bool pack_next_row(struct database *database, struct pack_rows *rows, struct sql_value *values, size_t count)
{
	if (rows->next == rows->end || !database_ok(database))
		return false;
	uint64_t changed = take_varint(rows);

	for (struct sql_value *value = values; changed && value < values + count; value++, changed >>= 1) {
		if (!(changed & 1))
			continue;
		if (value->kind == SQL_VALUE_TEXT)
			value->text = take_text(rows);
		else if (value->kind == SQL_VALUE_REAL)
			value->real = take_real(rows);
		else
			value->integer = (int64_t)((uint64_t)value->integer + unzigzag(take_varint(rows)));
	}
	return database_expect(database, rows->next && !changed, damage);
}
