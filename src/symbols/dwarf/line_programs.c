#include "src/symbols/dwarf/line_programs.h"

#include <dwarf.h>
#include <stdbool.h>

#include "src/symbols/dwarf/byte_cursor.h"

/* Every byte of the new address. It leaves room above itself, so that the sequence does not wrap around to 0. */
static const int nowhere = 0xf0;

/* Linkers write 0 for the address of what they have discarded, or else -1 or -2. */
static bool is_tombstone(struct byte_cursor operand)
{
	size_t size = operand.left;
	uint64_t address = byte_cursor_number(&operand, size);

	return address == 0 || address >= (size == sizeof(uint32_t) ? UINT32_MAX : UINT64_MAX) - 1;
}

/* `operand_counts` has the number of operands of each standard opcode, from opcode 1 on. */
static void mend_program(unsigned char *section, struct byte_cursor program, struct byte_cursor operand_counts)
{
	bool has_address = false;
	bool is_discarded = false;

	while (program.left) {
		uint64_t opcode = byte_cursor_number(&program, 1);

		if (opcode > operand_counts.left)
			continue;
		if (opcode == DW_LNS_fixed_advance_pc) {
			byte_cursor_take(&program, sizeof(uint16_t));
		} else if (opcode) {
			for (unsigned i = 0; i < operand_counts.at[opcode - 1]; i++)
				byte_cursor_leb128(&program);
		} else {
			struct byte_cursor operand = byte_cursor_take(&program, byte_cursor_leb128(&program));
			uint64_t extended = byte_cursor_number(&operand, 1);

			has_address &= extended != DW_LNE_end_sequence;
			if (extended != DW_LNE_set_address)
				continue;
			/* Later addresses of a discarded sequence may be offsets from 0, so its first one decides. */
			is_discarded = has_address ? is_discarded : is_tombstone(operand);
			has_address = true;
			if (is_discarded)
				memset(section + (operand.at - section), nowhere, operand.left);
		}
	}
}

void line_programs_move_discarded(unsigned char *section, size_t size)
{
	for (struct byte_cursor rest = { section, size }; rest.left;) {
		uint64_t length = byte_cursor_number(&rest, sizeof(uint32_t));
		size_t offset_size = length == UINT32_MAX ? sizeof(uint64_t) : sizeof(uint32_t);
		struct byte_cursor unit =
			byte_cursor_take(&rest, length == UINT32_MAX ? byte_cursor_number(&rest, offset_size) : length);
		uint64_t version = byte_cursor_number(&unit, sizeof(uint16_t));

		byte_cursor_take(&unit, version >= 5 ? 2 : 0); /* The sizes of an address and of a segment. */
		struct byte_cursor header = byte_cursor_take(&unit, byte_cursor_number(&unit, offset_size));

		byte_cursor_take(&header, version >= 4 ? 5 : 4); /* How opcodes advance the address and the line. */
		uint64_t opcode_base = byte_cursor_number(&header, 1);

		if (version >= 2 && version <= 5 && opcode_base)
			mend_program(section, unit, byte_cursor_take(&header, opcode_base - 1));
	}
}
