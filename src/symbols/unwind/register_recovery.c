#include "src/symbols/unwind/register_recovery.h"

#include "src/base/u64.h"
#include "src/symbols/unwind/call_sites.h"
#include "src/symbols/unwind/frame_size.h"

enum {
	/* How far above a leaf its caller's return address is sought. GCC puts it lowest in the frame, clang highest.
	 */
	LEAF_SEARCH_BYTES = 8 << 10,
	MAX_CACHED = 20000,
	LARGEST_WITHOUT_RULES = 8 << 10,
};

/* The row is a copy, since the dso's own is valid only until its next lookup. */
struct rules {
	struct dso_address location;
	struct cfi_row row;
};

static bool find_rules(struct maps *maps, uint64_t address, struct rules *rules)
{
	struct mapping *mapping = maps_find(maps, address);

	if (!mapping || !mapping->mmap.executable)
		return false;
	rules->location = maps_resolve_code(maps, mapping, address);
	const struct cfi_row *row =
		rules->location.has_address ? cfi_find(&rules->location.dso->cfi, rules->location.address) : NULL;

	if (row)
		rules->row = *row;
	return row;
}

static struct recovery_cache *cache_of(struct maps *maps)
{
	struct recovery_cache *cache = &maps->recovered;

	if (cache->frame_sizes.count + cache->return_addresses.count + cache->leaves.count > MAX_CACHED)
		recovery_cache_clear(cache);
	return cache;
}

bool register_recovery_is_return_address(struct maps *maps, uint64_t address)
{
	struct key_map *known = &cache_of(maps)->return_addresses;
	uint32_t found = key_map_find(known, address);
	struct rules rules;

	/* A signal handler returns to the C library's trampoline, which no call precedes. */
	if (!found)
		found = key_map_add(known, address,
		                    1U + (call_sites_is_return_address(maps, address) ||
		                          (find_rules(maps, address, &rules) && rules.row.is_signal)));
	return found == 2;
}

/* frame_size_find() for an address of the process, which is at this place in its dso. */
static bool find_size(struct maps *maps, uint64_t address, struct dso_address location, uint32_t *size)
{
	struct key_map *sizes = &cache_of(maps)->frame_sizes;
	uint32_t found = key_map_find(sizes, address);

	if (!found)
		found = key_map_add(sizes, address,
		                    frame_size_find(location.dso, location.address, size) ? *size + 2 : 1);
	*size = found - 2;
	return found > 1;
}

/* Sets the frame pointer from the stack pointer, if the rules at the address find the frame through it. */
static bool recover_frame_pointer(struct maps *maps, uint64_t address, struct registers *registers)
{
	uint32_t size = 0;
	struct rules rules;

	if (!registers_have(registers, REGISTER_SP) || !find_rules(maps, address, &rules) ||
	    rules.row.base_register != REGISTER_FP || !find_size(maps, address, rules.location, &size))
		return false;
	registers_set(registers, REGISTER_FP, registers->values[REGISTER_SP] + size - (uint64_t)rules.row.base_offset);
	return true;
}

/* Applies the rules at an address, without any trust in the frame's own frame pointer. */
static bool step(struct maps *maps, uint64_t address, struct unwind_frame *frame)
{
	struct rules rules;

	frame->registers.known &= ~(UINT64_C(1) << REGISTER_FP);
	recover_frame_pointer(maps, address, &frame->registers);
	return find_rules(maps, address, &rules) && cfi_apply(&rules.location.dso->cfi, &rules.row, frame) &&
	       register_recovery_is_return_address(maps, frame->registers.values[REGISTER_PC]);
}

bool register_recovery_step_by_size(struct maps *maps, uint64_t address, struct unwind_frame *frame)
{
	struct unwind_frame caller = *frame;

	if (!step(maps, address, &caller))
		return false;
	*frame = caller;
	return true;
}

/* Whether it is worth disassembling the function at this place, which has no rules. */
static bool is_small_function(struct dso_address location)
{
	const struct elf_symbol *function =
		location.has_address ? symtab_find(&location.dso->functions, location.address) : NULL;

	/* A binary without any rules, such as Go's, would have to be disassembled all over. */
	return function && function->size <= LARGEST_WITHOUT_RULES && location.dso->cfi.tables[0];
}

bool register_recovery_step_without_rules(struct maps *maps, uint64_t address, struct unwind_frame *frame)
{
	struct registers *registers = &frame->registers;
	struct mapping *mapping =
		FRAME_RECORD_IS_ON_TOP && registers_have(registers, REGISTER_SP) ? maps_find(maps, address) : NULL;
	struct dso_address location = mapping ? maps_resolve_code(maps, mapping, address) : (struct dso_address){ 0 };
	uint64_t return_address = 0;
	uint32_t size = 0;

	if (!is_small_function(location) || !find_size(maps, address, location, &size))
		return false;
	uint64_t base = registers->values[REGISTER_SP] + size;
	uint64_t slot = base - sizeof return_address;

	/* With an ordinary frame record, the frame pointer leads to the caller's too, which this way would not. */
	if (registers_have(registers, REGISTER_FP) && registers->values[REGISTER_FP] == slot - sizeof slot)
		return false;
	if (!cfi_load_word(frame, slot, &return_address) || !register_recovery_is_return_address(maps, return_address))
		return false;
	/* Nothing tells which of the caller's registers the function has pushed and changed. */
	if (size > sizeof return_address)
		registers->known = 0;
	registers_set(registers, REGISTER_SP, base);
	registers_set(registers, REGISTER_PC, return_address);
	frame->return_slot = slot;
	return true;
}

/*
 * Whether a frame's two pointers agree, as far as its rules can tell: the return address that is found from its stack
 * pointer must be the one in the frame record that its frame pointer points to.
 */
static bool is_consistent(struct maps *maps, const struct unwind_frame *frame)
{
	uint64_t address = frame->registers.values[REGISTER_PC] - 1;
	struct unwind_frame caller = *frame;
	struct registers recovered = frame->registers;
	uint64_t recorded = 0;
	struct rules rules;

	if (!find_rules(maps, address, &rules) || rules.row.is_outermost ||
	    (rules.row.base_register != REGISTER_SP && !recover_frame_pointer(maps, address, &recovered)))
		return true;
	if (!step(maps, address, &caller))
		return false;
	return !rules.row.keeps_frame_pointer || !registers_have(&frame->registers, REGISTER_FP) ||
	       (cfi_load_word(frame, frame->registers.values[REGISTER_FP] + sizeof recorded, &recorded) &&
	        (recorded & CODE_ADDRESS_MASK) == caller.registers.values[REGISTER_PC]);
}

static struct leaf_callers leaf_callers_for(struct maps *maps, uint64_t return_address, uint64_t leaf)
{
	struct recovery_cache *cache = cache_of(maps);
	uint64_t key = mix_u64(return_address, leaf);
	uint32_t position = key_map_find(&cache->leaf_positions, key);

	if (position && position <= cache->leaves.count)
		return cache->leaves.items[position - 1];
	struct leaf_callers found = call_sites_find_leaf_callers(maps, return_address, leaf);

	ARRAY_PUSH(&cache->leaves, found);
	key_map_add(&cache->leaf_positions, key, cache->leaves.count);
	return found;
}

/* The frame of the leaf's caller, if the link register held the address after this call. */
static bool assume_call(struct maps *maps, uint64_t address, uint64_t call, struct unwind_frame *frame)
{
	struct rules rules;

	recover_frame_pointer(maps, address, &frame->registers);
	if (!find_rules(maps, address, &rules) || rules.row.return_register == REGISTER_PC)
		return false;
	registers_set(&frame->registers, rules.row.return_register, call + 1);
	if (!cfi_apply(&rules.location.dso->cfi, &rules.row, frame))
		return false;
	frame->registers.known &= ~(UINT64_C(1) << rules.row.return_register);
	return frame->registers.values[REGISTER_PC] == call + 1;
}

static bool fits(struct maps *maps, struct unwind_frame frame, uint64_t call, uint64_t return_address)
{
	return step(maps, call, &frame) && frame.registers.values[REGISTER_PC] == return_address &&
	       is_consistent(maps, &frame);
}

bool register_recovery_step_from_leaf(struct maps *maps, uint64_t address, struct unwind_frame *frame, uint64_t *shown)
{
	uint64_t leaf = call_sites_function_start(maps, address);
	uint64_t bottom = frame->registers.values[REGISTER_SP];
	struct leaf_caller only = { 0 };
	uint64_t word = 0;

	for (size_t offset = 0; leaf && offset < LEAF_SEARCH_BYTES && cfi_load_word(frame, bottom + offset, &word);
	     offset += sizeof word) {
		const struct mapping *mapping = maps_find(maps, word &= CODE_ADDRESS_MASK);
		struct leaf_callers found = mapping && mapping->mmap.executable ? leaf_callers_for(maps, word, leaf)
		                                                                : (struct leaf_callers){ 0 };

		for (const struct leaf_caller *caller = found.callers; caller < found.callers + found.count; caller++) {
			struct unwind_frame trial = *frame;

			if (caller->call == only.call || !assume_call(maps, address, caller->call, &trial) ||
			    !fits(maps, trial, caller->call, word))
				continue;
			if (only.call || found.has_more)
				return false;
			only = *caller;
		}
	}
	*shown = only.shown;
	return only.call && assume_call(maps, address, only.call, frame);
}
