#include "src/symbols/dwarf/dwarf_package.h"

#include <stdio.h>
#include <stdlib.h>

#include "src/base/alloc.h"
#include "src/symbols/dwarf/byte_cursor.h"

enum {
	WORD = sizeof(uint32_t),
	MAX_COLUMNS = 16,
};

/* The section in a column of the index, by its DW_SECT_ number; SECTION_COUNT for one that is not needed. */
static enum debug_section section_of(uint64_t number, bool is_dwarf_5)
{
	switch (number) {
	case 1:
		return SECTION_INFO;
	case 3:
		return SECTION_ABBREV;
	case 5:
		return is_dwarf_5 ? SECTION_LOCLISTS : SECTION_LOC;
	case 6:
		return SECTION_STR_OFFSETS;
	case 8:
		return is_dwarf_5 ? SECTION_RNGLISTS : SECTION_COUNT;
	default:
		return SECTION_COUNT;
	}
}

/* Takes the hash table off the index, and returns the id's row, which counts from 1; or 0. */
static uint64_t find_row(struct byte_cursor *index, uint64_t slots, uint64_t id)
{
	struct byte_cursor ids = byte_cursor_take(index, slots * sizeof id);
	struct byte_cursor rows = byte_cursor_take(index, slots * WORD);

	while (rows.left) {
		uint64_t row = byte_cursor_number(&rows, WORD);

		if (byte_cursor_number(&ids, sizeof id) == id && row)
			return row;
	}
	return 0;
}

/* All units of a package share one table of strings. This gives the unit a table of only those that it uses. */
static bool gather_strings(struct section_bytes all, struct section_bytes offsets, size_t header_size,
                           struct packaged_unit *unit)
{
	struct section_bytes *own_offsets = &unit->sections[SECTION_STR_OFFSETS];
	char *strings = NULL;
	size_t size = 0;
	FILE *out = alloc_check(open_memstream(&strings, &size));
	bool is_sound = true;

	*own_offsets =
		(struct section_bytes){ offsets.size ? alloc_copy(offsets.bytes, offsets.size) : NULL, offsets.size };
	for (size_t at = header_size; is_sound && at + WORD <= offsets.size; at += WORD) {
		uint32_t moved = (uint32_t)ftell(out);
		uint32_t old = 0;

		memcpy(&old, offsets.bytes + at, WORD);
		memcpy(own_offsets->bytes + at, &moved, WORD);
		/* A unit lists each string once, so its strings are no longer than all of them. */
		is_sound = old < all.size && moved <= 2 * all.size;
		if (is_sound)
			fwrite(all.bytes + old, 1, strnlen((const char *)all.bytes + old, all.size - old), out);
		fputc('\0', out);
	}
	fclose(out);
	unit->sections[SECTION_STR] = (struct section_bytes){ (unsigned char *)strings, size };
	return is_sound;
}

bool dwarf_package_find(const struct section_bytes package[SECTION_COUNT], uint64_t id, struct packaged_unit *unit)
{
	struct byte_cursor index = { package[SECTION_CU_INDEX].bytes, package[SECTION_CU_INDEX].size };
	bool is_dwarf_5 = byte_cursor_number(&index, WORD) != 2;
	uint64_t columns = byte_cursor_number(&index, WORD);
	uint64_t units = byte_cursor_number(&index, WORD);
	uint64_t row = find_row(&index, byte_cursor_number(&index, WORD), id);
	struct section_bytes string_offsets = { 0 };

	*unit = (struct packaged_unit){ 0 };
	if (row == 0 || row > units || columns > MAX_COLUMNS)
		return false;
	struct byte_cursor numbers = byte_cursor_take(&index, columns * WORD);
	struct byte_cursor offsets = byte_cursor_take(&index, units * columns * WORD);

	byte_cursor_take(&offsets, (row - 1) * columns * WORD);
	byte_cursor_take(&index, (row - 1) * columns * WORD); /* What is left of the index is the table of sizes. */
	while (numbers.left) {
		enum debug_section section = section_of(byte_cursor_number(&numbers, WORD), is_dwarf_5);
		uint64_t offset = byte_cursor_number(&offsets, WORD);
		size_t size = byte_cursor_number(&index, WORD);

		if (section == SECTION_COUNT || size == 0)
			continue;
		if (offset + size > package[section].size)
			return false;
		*(section == SECTION_STR_OFFSETS ? &string_offsets : &unit->sections[section]) =
			(struct section_bytes){ package[section].bytes + offset, size };
	}
	return unit->sections[SECTION_INFO].size &&
	       gather_strings(package[SECTION_STR], string_offsets, is_dwarf_5 ? 2 * WORD : 0, unit);
}

void dwarf_package_free_unit(struct packaged_unit *unit)
{
	free(unit->sections[SECTION_STR].bytes);
	free(unit->sections[SECTION_STR_OFFSETS].bytes);
}
