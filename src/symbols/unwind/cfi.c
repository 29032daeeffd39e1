#include "src/symbols/unwind/cfi.h"

#include <dwarf.h>
#include <stdlib.h>

#include "src/base/alloc.h"
#include "src/symbols/runtimes/runtime_binary.h"

enum {
	MAX_EXPRESSION_LENGTH = 32,
	MAX_OPERANDS = 8,
	MAX_OPERATIONS = 250000, /* At this size, the cache of rules is emptied. */
};

void cfi_free(struct cfi *cfi)
{
	key_map_free(&cfi->by_address);
	free(cfi->rows.items);
	free(cfi->rules.items);
	free(cfi->operations.items);
}

static void add_rule(struct cfi *cfi, struct cfi_row *row, unsigned target, const Dwarf_Op *operations, size_t count)
{
	struct cfi_rule rule = { target, (uint32_t)cfi->operations.count,
		                 count <= MAX_EXPRESSION_LENGTH ? (uint32_t)count : 0 };

	for (size_t i = 0; i < rule.operation_count; i++)
		ARRAY_PUSH(&cfi->operations, operations[i]);
	ARRAY_PUSH(&cfi->rules, rule);
	row->rule_count++;
}

/* Adds a register's rule to the row's slots. False if it is of another kind, or does not fit. */
static bool add_slot(struct cfi_row *row, unsigned target, const Dwarf_Op *operations, size_t count)
{
	int64_t offset = count == 2 ? (int64_t)operations[1].number : 0;

	if (count > 2 || operations[0].atom != DW_OP_call_frame_cfa ||
	    (count == 2 && operations[1].atom != DW_OP_plus_uconst) || offset < INT16_MIN || offset > INT16_MAX ||
	    row->slot_count == COUNT_OF(row->slots))
		return false;
	row->slots[row->slot_count++] = (struct cfi_slot){ (uint8_t)target, (int16_t)offset };
	return true;
}

static void read_row(struct cfi *cfi, Dwarf_Frame *frame, struct cfi_row *row)
{
	int return_register = dwarf_frame_info(frame, NULL, NULL, &row->is_signal);
	Dwarf_Op *operations = NULL;
	size_t count = 0;

	if (return_register < 0 || return_register >= REGISTER_COUNT ||
	    dwarf_frame_cfa(frame, &operations, &count) != 0)
		return;
	row->return_register = (unsigned)return_register;
	bool is_plain = count == 1 && operations->atom == DW_OP_bregx && operations->number < REGISTER_COUNT;

	row->base_register = is_plain ? (unsigned)operations->number : REGISTER_COUNT;
	row->base_offset = is_plain ? (int32_t)operations->number2 : 0;
	row->keeps_frame_pointer = row->base_register == REGISTER_FP;
	row->is_simple = is_plain && (int64_t)operations->number2 == row->base_offset;
	add_rule(cfi, row, REGISTER_SP, operations, count);
	for (int number = 0; number < REGISTER_COUNT; number++) {
		Dwarf_Op room[3];

		if (number == REGISTER_SP || dwarf_frame_register(frame, number, room, &operations, &count) != 0)
			continue;
		/* A register without a rule keeps its value, although libdw calls some such registers undefined. */
		if (count > 0) {
			add_rule(cfi, row, (unsigned)number, operations, count);
			row->is_simple &= add_slot(row, (unsigned)number, operations, count);
		} else if (number == return_register) {
			row->is_outermost = operations != NULL;
		}
		/* Where calls use a link register, a function that saves the frame pointer also sets it. */
		row->keeps_frame_pointer |= number == REGISTER_FP && count > 0 && return_register != REGISTER_PC;
	}
}

/* Turns a runtime's rule into a simple row. The frames are laid out as Go does it. */
static bool read_runtime_row(const struct cfi *cfi, uint64_t address, struct cfi_row *row)
{
	const unsigned link_register = 30;
	struct runtime_rule rule;

	if (!cfi->runtime || !runtime_binary_find_rule(cfi->runtime, address, &rule) ||
	    rule.frame_bytes > (FRAME_RECORD_IS_ON_TOP ? INT32_MAX : INT16_MAX) - 16)
		return false;
	int32_t bytes = (int32_t)rule.frame_bytes;
	/* On x86 the saved frame pointer and the return address end the frame. On AArch64 they are at its other end. */
	int16_t record = (int16_t)(FRAME_RECORD_IS_ON_TOP ? -16 : -bytes - 8);

	*row = (struct cfi_row){ .rule_count = 1,
		                 .return_register = FRAME_RECORD_IS_ON_TOP ? REGISTER_PC : link_register,
		                 .base_register = REGISTER_SP,
		                 .base_offset = bytes + (FRAME_RECORD_IS_ON_TOP ? 8 : 0),
		                 .is_outermost = rule.role == RUNTIME_OUTERMOST,
		                 .is_signal = rule.interrupts,
		                 .keeps_frame_pointer = bytes > 0 && rule.role != RUNTIME_LEAVES_STACK,
		                 /* On AArch64, an interruption also puts the link register on the stack. */
		                 .changes_stack = rule.role == RUNTIME_CHANGES_STACK ||
		                                  rule.role == RUNTIME_LEAVES_STACK ||
		                                  (rule.interrupts && !FRAME_RECORD_IS_ON_TOP),
		                 .skips_caller = rule.role == RUNTIME_CHANGES_STACK && bytes == 0,
		                 .is_simple = true };
	if (bytes > 0)
		row->slots[row->slot_count++] = (struct cfi_slot){ REGISTER_FP, record };
	if (bytes > 0 || FRAME_RECORD_IS_ON_TOP)
		row->slots[row->slot_count++] =
			(struct cfi_slot){ (uint8_t)row->return_register, (int16_t)(record + 8) };
	return true;
}

static void read_dwarf_row(struct cfi *cfi, uint64_t address, struct cfi_row *row)
{
	Dwarf_Frame *frame = NULL;

	row->is_from_debug_frame = dwarf_cfi_addrframe(cfi->tables[0], address, &frame) != 0;
	if (!row->is_from_debug_frame || dwarf_cfi_addrframe(cfi->tables[1], address, &frame) == 0) {
		read_row(cfi, frame, row);
		free(frame);
	}
}

const struct cfi_row *cfi_find(struct cfi *cfi, uint64_t address)
{
	uint32_t found = key_map_find(&cfi->by_address, address);

	if (!found) {
		if (cfi->operations.count + cfi->rows.count > MAX_OPERATIONS) {
			key_map_free(&cfi->by_address);
			cfi->rows.count = cfi->rules.count = cfi->operations.count = 0;
		}
		struct cfi_row row = { .first_rule = (uint32_t)cfi->rules.count };

		if (!read_runtime_row(cfi, address, &row))
			read_dwarf_row(cfi, address, &row);
		ARRAY_PUSH(&cfi->rows, row);
		found = key_map_add(&cfi->by_address, address, cfi->rows.count);
	}
	return cfi->rows.items[found - 1].rule_count ? &cfi->rows.items[found - 1] : NULL;
}

struct cfi_value {
	bool is_known;
	bool is_address; /* `value` is the address at which the register is saved. */
	uint64_t value;
};

struct cfi_operands {
	uint64_t stack[MAX_OPERANDS];
	size_t depth;
};

static bool push(struct cfi_operands *operands, uint64_t value)
{
	if (operands->depth == MAX_OPERANDS)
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

/*
 * Evaluates a DWARF expression. It knows the operations that compilers, linkers and the C library use for unwinding,
 * none of which jumps.
 */
static struct cfi_value evaluate(const Dwarf_Op *operations, size_t count, const struct unwind_frame *state)
{
	struct cfi_operands operands;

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

/* After an epilogue has popped a register, its rule still says that it is saved, now below the copy of the stack. */
static bool is_popped(const struct cfi_row *row, unsigned target, uint64_t address, const struct unwind_frame *state)
{
	return address < state->stack_start && target != row->return_register;
}

static bool apply_slots(const struct cfi_row *row, struct unwind_frame *state)
{
	struct registers *registers = &state->registers;
	const struct cfi_slot *end = row->slots + row->slot_count;
	uint64_t return_address = registers->values[row->return_register];
	uint64_t return_slot = 0;

	if (!registers_have(registers, row->base_register))
		return false;
	state->base = registers->values[row->base_register] + (uint64_t)row->base_offset;
	for (const struct cfi_slot *slot = end; slot > row->slots && !return_slot; slot--)
		if (slot[-1].target == row->return_register)
			return_slot = state->base + (uint64_t)slot[-1].offset;
	if (return_slot ? !cfi_load_word(state, return_slot, &return_address)
	                : !registers_have(registers, row->return_register))
		return false;
	for (const struct cfi_slot *slot = row->slots; slot < end; slot++) {
		uint64_t address = state->base + (uint64_t)slot->offset;

		if (cfi_load_word(state, address, &registers->values[slot->target]))
			registers->known |= UINT64_C(1) << slot->target;
		else if (!is_popped(row, slot->target, address, state))
			registers->known &= ~(UINT64_C(1) << slot->target);
	}
	registers_set(registers, REGISTER_SP, state->base);
	registers_set(registers, REGISTER_PC, return_address & CODE_ADDRESS_MASK);
	state->return_slot = return_slot;
	return true;
}

static bool apply_expressions(const struct cfi *cfi, const struct cfi_row *row, struct unwind_frame *state)
{
	struct registers caller = state->registers;
	uint64_t return_slot = 0;
	const struct cfi_rule *first = &cfi->rules.items[row->first_rule];

	for (const struct cfi_rule *rule = first; rule < first + row->rule_count; rule++) {
		struct cfi_value result =
			evaluate(cfi->operations.items + rule->first_operation, rule->operation_count, state);

		if (rule == first && !result.is_known)
			return false;
		if (rule == first) {
			state->base = result.value;
		} else if (result.is_known && result.is_address) {
			if (is_popped(row, rule->target, result.value, state))
				continue;
			return_slot = rule->target == row->return_register ? result.value : return_slot;
			result.is_known = cfi_load_word(state, result.value, &result.value);
		}
		registers_set(&caller, rule->target, result.value);
		caller.known &= ~((uint64_t)!result.is_known << rule->target);
	}
	if (!registers_have(&caller, row->return_register))
		return false;
	registers_set(&caller, REGISTER_PC, caller.values[row->return_register] & CODE_ADDRESS_MASK);
	state->registers = caller;
	state->return_slot = return_slot;
	return true;
}

bool cfi_apply(const struct cfi *cfi, const struct cfi_row *row, struct unwind_frame *state)
{
	return row->is_simple ? apply_slots(row, state) : apply_expressions(cfi, row, state);
}
