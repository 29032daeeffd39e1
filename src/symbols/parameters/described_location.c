#include "src/symbols/parameters/described_location.h"

#include "src/symbols/parameters/die.h"

enum {
	WORD = 8
};

size_t described_location_rank(const struct argument_registers *registers, unsigned number)
{
	size_t rank = 0;

	while (rank < registers->count && registers->numbers[rank] != number)
		rank++;
	return rank;
}

static bool names_argument_register(const struct described_function *function, const Dwarf_Op *operation)
{
	return operation->atom >= DW_OP_reg0 && operation->atom <= DW_OP_reg31 &&
	       described_location_rank(&function->registers, operation->atom - DW_OP_reg0) < function->registers.count;
}

/* Keeps the pieces that are in general argument registers. Any others stay unknown. */
static struct value_location read_pieces(const struct described_function *function, const Dwarf_Op *operations,
                                         size_t count)
{
	struct value_location location = { 0 };
	uint64_t offset = 0;

	for (size_t i = 0, first = 0; i < count && operations[i].atom != DW_OP_bit_piece; i++) {
		if (operations[i].atom != DW_OP_piece)
			continue;
		if (i == first + 1 && names_argument_register(function, &operations[first]) &&
		    operations[i].number <= WORD && location.piece_count < MAX_REGISTER_PIECES) {
			location.kind = LOCATION_REGISTERS;
			location.pieces[location.piece_count++] =
				(struct register_piece){ offset, operations[i].number,
				                         operations[first].atom - DW_OP_reg0 };
		}
		offset += operations[i].number;
		first = i + 1;
	}
	return location;
}

/* Whether offsets from the frame base count from the caller's stack pointer, and so hold before the prologue too. */
static bool frame_base_is_cfa(Dwarf_Die *function)
{
	Dwarf_Attribute attribute;
	Dwarf_Op *operations = NULL;
	size_t count = 0;

	return dwarf_getlocation(dwarf_attr(function, DW_AT_frame_base, &attribute), &operations, &count) == 0 &&
	       count == 1 && operations->atom == DW_OP_call_frame_cfa;
}

static struct value_location read_expression(const struct described_function *function, const Dwarf_Op *operations,
                                             size_t count, uint64_t size)
{
	uint8_t first = count ? operations->atom : DW_OP_nop;

	if (count == 1 && size <= WORD && names_argument_register(function, operations))
		return (struct value_location){ LOCATION_REGISTERS, .pieces = { { 0, WORD, first - DW_OP_reg0 } }, 1 };
	if (count == 1 && first == DW_OP_fbreg && (int64_t)operations->number >= 0 && frame_base_is_cfa(function->die))
		return (struct value_location){ LOCATION_STACK, .number = operations->number };
	if (count == 2 && operations[1].atom == DW_OP_stack_value && first >= DW_OP_lit0 && first <= DW_OP_lit31)
		return (struct value_location){ LOCATION_CONSTANT, .number = first - DW_OP_lit0 };
	if (count == 2 && operations[1].atom == DW_OP_stack_value && first >= DW_OP_const1u && first <= DW_OP_consts)
		return (struct value_location){ LOCATION_CONSTANT, .number = operations->number };
	return read_pieces(function, operations, count);
}

/* The forms of a fixed size do not say whether the constant has a sign, so only those without the top bit are sure. */
static struct value_location read_constant(Dwarf_Attribute *attribute, uint64_t size)
{
	unsigned form = dwarf_whatform(attribute);
	uint64_t bytes = form == DW_FORM_data1 ? 1 : form == DW_FORM_data2 ? 2 : form == DW_FORM_data4 ? 4 : WORD;
	Dwarf_Word number = 0;

	if (size > WORD || dwarf_formudata(attribute, &number) != 0 || (bytes < size && number >> (8 * bytes - 1)))
		return (struct value_location){ 0 };
	return (struct value_location){ LOCATION_CONSTANT, .number = number };
}

static uint32_t find_used_registers(const Dwarf_Op *operations, size_t count)
{
	uint32_t used = 0;

	for (size_t i = 0; i < count; i++)
		if (operations[i].atom >= DW_OP_reg0 && operations[i].atom <= DW_OP_breg31)
			used |= UINT32_C(1) << (operations[i].atom - DW_OP_reg0) % 32;
	return used;
}

struct described_location described_location_read(const struct described_function *function, Dwarf_Die *parameter,
                                                  uint64_t size)
{
	Dwarf_Attribute attribute;
	Dwarf_Addr base = 0;
	Dwarf_Addr start = 0;
	Dwarf_Addr end = 0;
	Dwarf_Op *operations = NULL;
	size_t count = 0;

	if (dwarf_attr(parameter, DW_AT_const_value, &attribute))
		return (struct described_location){ .location = read_constant(&attribute, size) };
	if (!dwarf_attr(parameter, DW_AT_location, &attribute))
		return (struct described_location){ 0 };
	/*
	 * The first entry counts even if its range is empty. GCC writes such an entry where the function's first
	 * statement changes the parameter, and the next entry then has the changed value.
	 */
	for (ptrdiff_t at = 0;
	     (at = dwarf_getlocations(&attribute, at, &base, &start, &end, &operations, &count)) > 0;) {
		if (function->address < start || (function->address >= end && function->address != start))
			continue;
		struct value_location location = read_expression(function, operations, count, size);
		bool is_in_frame = count > 0 && (operations->atom == DW_OP_fbreg ||
		                                 (operations->atom >= DW_OP_reg0 && operations->atom <= DW_OP_breg31));

		return (struct described_location){ location,
			                            location.kind == LOCATION_UNKNOWN && start == 0 && is_in_frame &&
			                                    operations[count - 1].atom != DW_OP_stack_value,
			                            find_used_registers(operations, count) };
	}
	return (struct described_location){ 0 };
}
