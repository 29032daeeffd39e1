#include "src/symbols/unwind/cfi_expression.h"

#include <dwarf.h>
#include <string.h>

enum {
	STACK_DEPTH = 8
};

struct cfi_operands {
	uint64_t stack[STACK_DEPTH];
	size_t depth;
};

bool cfi_load_word(const struct unwind_frame *state, uint64_t address, uint64_t *word)
{
	if (state->stack_bytes < sizeof *word || address - state->stack_start > state->stack_bytes - sizeof *word)
		return false;
	memcpy(word, state->stack + (address - state->stack_start), sizeof *word);
	return true;
}

static bool push(struct cfi_operands *operands, uint64_t value)
{
	if (operands->depth == STACK_DEPTH)
		return false;
	operands->stack[operands->depth++] = value;
	return true;
}

static bool push_register(struct cfi_operands *operands, const struct registers *registers, uint64_t number,
                          uint64_t offset)
{
	return registers_have(registers, number) && push(operands, registers->values[number] + offset);
}

static bool combine(struct cfi_operands *operands, uint8_t atom)
{
	if (operands->depth < 2)
		return false;
	uint64_t b = operands->stack[--operands->depth];
	uint64_t a = operands->stack[--operands->depth];

	switch (atom) {
	case DW_OP_plus:
		return push(operands, a + b);
	case DW_OP_minus:
		return push(operands, a - b);
	case DW_OP_mul:
		return push(operands, a * b);
	case DW_OP_and:
		return push(operands, a & b);
	case DW_OP_shl:
		return b < 64 && push(operands, a << b);
	case DW_OP_ge:
		return push(operands, (int64_t)a >= (int64_t)b);
	default:
		return false;
	}
}

static bool operate(struct cfi_operands *operands, const Dwarf_Op *operation, const struct unwind_frame *state)
{
	uint64_t *top = operands->depth ? &operands->stack[operands->depth - 1] : NULL;
	uint8_t atom = operation->atom;

	if (atom == DW_OP_call_frame_cfa)
		return push(operands, state->base);
	if (atom == DW_OP_plus_uconst)
		return push(operands, operation->number) && combine(operands, DW_OP_plus);
	if (atom == DW_OP_bregx || atom == DW_OP_regx)
		return push_register(operands, &state->registers, operation->number,
		                     atom == DW_OP_bregx ? operation->number2 : 0);
	if (atom >= DW_OP_breg0 && atom <= DW_OP_breg31)
		return push_register(operands, &state->registers, atom - DW_OP_breg0, operation->number);
	if (atom >= DW_OP_lit0 && atom <= DW_OP_lit31)
		return push(operands, atom - DW_OP_lit0);
	if (atom >= DW_OP_const1u && atom <= DW_OP_consts)
		return push(operands, operation->number);
	if (atom == DW_OP_deref)
		return top && cfi_load_word(state, *top, top);
	if (atom == DW_OP_drop)
		return top && operands->depth--;
	return atom == DW_OP_stack_value || combine(operands, atom);
}

struct cfi_value cfi_expression_evaluate(const Dwarf_Op *operations, size_t count, const struct unwind_frame *state)
{
	struct cfi_operands operands;

	/* Nearly every rule says that a register is saved at some distance from the frame's base. */
	if (count == 2 && operations[0].atom == DW_OP_call_frame_cfa && operations[1].atom == DW_OP_plus_uconst)
		return (struct cfi_value){ true, true, state->base + operations[1].number };
	operands.depth = 0;
	for (size_t i = 0; i < count; i++)
		if (!operate(&operands, &operations[i], state))
			return (struct cfi_value){ 0 };
	if (operands.depth == 0)
		return (struct cfi_value){ 0 };
	uint8_t last = operations[count - 1].atom;

	return (struct cfi_value){ true, last != DW_OP_stack_value && last != DW_OP_regx,
		                   operands.stack[operands.depth - 1] };
}
