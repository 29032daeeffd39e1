#include "src/symbols/dwarf/supplementary_forms.h"

#include <dwarf.h>
#include <stdio.h>
#include <stdlib.h>

#include "src/base/alloc.h"
#include "src/base/key_map.h"
#include "src/symbols/dwarf/byte_cursor.h"

/* Copies a LEB128 number, unless it is a form that is to be replaced. */
static uint64_t copy_number(struct byte_cursor *from, bool is_form, FILE *out)
{
	struct byte_cursor before = *from;
	uint64_t number = byte_cursor_leb128(from);

	if (is_form && number == DW_FORM_ref_sup4)
		fprintf(out, "%c%c", (DW_FORM_GNU_ref_alt & 0x7f) | 0x80, DW_FORM_GNU_ref_alt >> 7);
	else if (before.left)
		fwrite(before.at, 1, before.left - from->left, out);
	return number;
}

static void copy_table(struct byte_cursor from, FILE *out)
{
	while (copy_number(&from, false, out)) {
		copy_number(&from, false, out); /* The tag, and whether there are children. */
		copy_number(&from, false, out);
		for (uint64_t attribute = 1, form = 1; attribute || form;) {
			attribute = copy_number(&from, false, out);
			form = copy_number(&from, true, out);
			if (form == DW_FORM_implicit_const)
				copy_number(&from, false, out);
		}
	}
}

bool supplementary_forms_replace(struct section_bytes info, struct section_bytes *abbrev)
{
	struct key_map moved = { 0 }; /* From a table's old offset to its new one plus 1. */
	char *tables = NULL;
	size_t size = 0;
	FILE *out = alloc_check(open_memstream(&tables, &size));
	bool is_sound = true;

	for (struct byte_cursor rest = { info.bytes, info.size }; rest.left && is_sound;) {
		uint64_t length = byte_cursor_number(&rest, sizeof(uint32_t));
		struct byte_cursor unit = byte_cursor_take(&rest, length);
		struct byte_cursor table = { abbrev->bytes, abbrev->size };

		/* After the version, DWARF 5 has the unit's type and the size of an address. */
		byte_cursor_take(&unit, byte_cursor_number(&unit, sizeof(uint16_t)) >= 5 ? 2 : 0);
		/* dwz writes no 64-bit DWARF. Tables that overlap would be copied many times. */
		is_sound =
			length != UINT32_MAX && unit.left >= sizeof(uint32_t) && (size_t)ftell(out) <= 2 * abbrev->size;
		if (!is_sound)
			break;
		unsigned char *field = info.bytes + (unit.at - info.bytes);
		uint64_t old = byte_cursor_number(&unit, sizeof(uint32_t));

		if (!key_map_find(&moved, old)) {
			key_map_add(&moved, old, (size_t)ftell(out) + 1);
			byte_cursor_take(&table, old);
			copy_table(table, out);
		}
		memcpy(field, &(uint32_t){ key_map_find(&moved, old) - 1 }, sizeof(uint32_t));
	}
	fclose(out);
	key_map_free(&moved);
	free(abbrev->bytes);
	*abbrev = (struct section_bytes){ (unsigned char *)tables, size };
	return is_sound;
}
