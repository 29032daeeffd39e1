#include "src/symbols/unwind/plain_frames.h"

#include "src/base/alloc.h"

struct plain_rule plain_frames_rule(const struct cfi_row *row, uint64_t address)
{
	struct plain_rule rule = { address, PLAIN_NOT, .base_offset = row->base_offset };

	if (row->is_outermost)
		rule.kind = PLAIN_OUTERMOST;
	if (row->is_outermost || row->is_signal || row->changes_stack || row->return_register != REGISTER_RETURN ||
	    (row->base_register != REGISTER_SP && row->base_register != REGISTER_FP))
		return rule;
	for (const struct cfi_slot *slot = row->slots; slot < row->slots + row->slot_count; slot++) {
		if (slot->offset == 0)
			return rule;
		if (slot->target == REGISTER_RETURN)
			rule.return_offset = slot->offset;
		if (slot->target == REGISTER_FP)
			rule.frame_pointer_offset = slot->offset;
	}
	rule.kind = row->base_register == REGISTER_SP ? PLAIN_BY_STACK_POINTER : PLAIN_BY_FRAME_POINTER;
	return rule;
}

/* The rule at an address, which `callee` returns to if it is not NULL. NULL if none is cached. */
static struct plain_rule *find_rule(struct recovery_cache *cache, struct plain_rule *callee, uint64_t address)
{
	if (callee && cache->rows.items[callee->last_caller].plain.address == address)
		return &cache->rows.items[callee->last_caller].plain;
	uint32_t position = key_map_find(&cache->row_positions, address);

	if (position && callee)
		callee->last_caller = position - 1;
	return position ? &cache->rows.items[position - 1].plain : NULL;
}

bool plain_frames_unwind(struct recovery_cache *cache, const struct sample *sample, struct callchain *callchain)
{
	const struct registers *registers = &sample->registers;
	uint64_t address = registers->values[REGISTER_PC];
	uint64_t stack_pointer = registers->values[REGISTER_SP];
	uint64_t frame_pointer = registers->values[REGISTER_FP];
	struct unwind_frame copy;
	struct plain_rule *rule = NULL;

	if (!registers_have(registers, REGISTER_SP) || !registers_have(registers, REGISTER_FP) ||
	    !registers_have(registers, REGISTER_RETURN))
		return false;
	copy.stack_start = stack_pointer;
	copy.stack = sample->stack;
	copy.stack_bytes = sample->stack_bytes;
	for (size_t depth = 0; depth < COUNT_OF(callchain->addresses); depth++) {
		rule = find_rule(cache, rule, address);
		if (!rule || rule->kind == PLAIN_NOT)
			return false;
		callchain->addresses[depth] = address;
		if (rule->kind == PLAIN_OUTERMOST) {
			callchain->depth = depth + 1;
			callchain->stack_end = stack_pointer;
			callchain->completeness = STACK_COMPLETE;
			return true;
		}
		uint64_t base = (rule->kind == PLAIN_BY_STACK_POINTER ? stack_pointer : frame_pointer) +
		                (uint64_t)rule->base_offset;
		uint64_t saved_at = base + (uint64_t)rule->frame_pointer_offset;
		uint64_t return_address = registers->values[REGISTER_RETURN];
		/* Only the innermost function can have its return address still in a link register. */
		bool has_return =
			rule->return_offset
				? base > stack_pointer &&
					  cfi_load_word(&copy, base + (uint64_t)rule->return_offset, &return_address)
				: depth == 0 && !FRAME_RECORD_IS_ON_TOP;

		/* A frame pointer that is saved below the copy has been popped already. */
		if (!has_return || (rule->frame_pointer_offset && saved_at >= copy.stack_start &&
		                    !cfi_load_word(&copy, saved_at, &frame_pointer)))
			return false;
		address = (return_address & CODE_ADDRESS_MASK) - 1;
		stack_pointer = base;
	}
	return false;
}
