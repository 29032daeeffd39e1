#include "src/symbols/unwind/unwind.h"

#include <string.h>

#include "src/base/alloc.h"
#include "src/base/text.h"
#include "src/base/u64.h"
#include "src/symbols/runtimes/runtime_process.h"
#include "src/symbols/unwind/plain_frames.h"
#include "src/symbols/unwind/register_recovery.h"
#include "src/symbols/unwind/signal_frame.h"

enum {
	MAX_CACHED_ROWS = 20000,
	ENTRY_CODE_BYTES = 128, /* The code at the dynamic linker's entry point is shorter than this. */
};

struct code_lookup {
	bool is_code;
	const struct cfi *cfi;
	const struct cfi_row *row; /* NULL if the code has no unwind rules. */
	enum runtime_role role;
	bool is_entry_code;
	bool is_generated; /* It is in no file. */
};

/* The rules at any function's entry. They also hold in the PLT's stubs, for which lld and mold write none. */
static const struct cfi_row row_at_entry = {
	.return_register = REGISTER_RETURN,
	.base_register = REGISTER_SP,
	.base_offset = FRAME_RECORD_IS_ON_TOP * (int)sizeof(uint64_t),
	.is_simple = true,
	.slot_count = FRAME_RECORD_IS_ON_TOP,
	.slots = { { REGISTER_RETURN, -(int)sizeof(uint64_t) } },
};

/* Go's rules in .debug_frame, which count if its own table cannot be read, ignore where stacks begin and change. */
static enum runtime_role role_at(struct dso_address location)
{
	const struct elf_symbol *function = symtab_find(&location.dso->functions, location.address);

	return function ? runtime_role_of(function->name) : RUNTIME_CALLED;
}

/* The dynamic linker's first instructions, which call the constructors too, have no rules to say that nothing calls
 * them. */
static bool is_entry_code(struct dso_address location)
{
	GElf_Ehdr header;

	return text_after(basename(location.dso->path), "ld-") && gelf_getehdr(location.dso->file.elf, &header) &&
	       location.address - header.e_entry < ENTRY_CODE_BYTES;
}

/* _init has no rules, and seldom a symbol. Its first instruction is where a library's code first takes a page fault. */
static bool starts_init_code(struct dso_address location)
{
	GElf_Shdr header;

	return gelf_getshdr(elf_file_section(&location.dso->file, ".init"), &header) &&
	       header.sh_addr == location.address;
}

static struct code_lookup look_up_in_dso(struct maps *maps, uint64_t address)
{
	struct mapping *mapping = maps_find_or_reload(maps, address);

	if (!mapping || !mapping->mmap.executable)
		return (struct code_lookup){ 0 };
	struct dso_address location = maps_resolve_code(maps, mapping, address);

	if (!location.has_address)
		return (struct code_lookup){ .is_code = true, .is_generated = !location.dso };
	const struct cfi_row *row = cfi_find(&location.dso->cfi, location.address);

	if (!row && (dso_is_in_stub(location.dso, location.address) || starts_init_code(location)))
		row = &row_at_entry;
	return (struct code_lookup){ true, &location.dso->cfi, row,
		                     row && row->is_from_debug_frame ? role_at(location) : RUNTIME_CALLED,
		                     .is_entry_code = !row && is_entry_code(location) };
}

/* The result's row is valid until the next call. */
static struct code_lookup look_up(struct maps *maps, uint64_t address)
{
	struct recovery_cache *cache = &maps->recovered;
	uint32_t position = key_map_find(&cache->row_positions, address);

	if (position) {
		const struct cached_row *cached = &cache->rows.items[position - 1];

		return (struct code_lookup){ true, .row = &cached->row, cached->role };
	}
	struct code_lookup lookup = look_up_in_dso(maps, address);

	if (cache->rows.count == MAX_CACHED_ROWS)
		recovery_cache_clear(cache);
	if (lookup.row && lookup.row->is_simple) {
		struct plain_rule plain = plain_frames_rule(lookup.row, address);

		plain.kind = lookup.role == RUNTIME_CALLED ? plain.kind : PLAIN_NOT;
		ARRAY_PUSH(&cache->rows, (struct cached_row){ plain, *lookup.row, lookup.role });
		key_map_add(&cache->row_positions, address, cache->rows.count);
	}
	return lookup;
}

static bool add(struct callchain *callchain, uint64_t address)
{
	if (callchain->depth == COUNT_OF(callchain->addresses))
		return false;
	callchain->addresses[callchain->depth++] = address;
	return true;
}

/* Steps to the caller through the frame record, for code without unwind rules, such as a JIT's. */
static bool follow_frame_pointer(struct unwind_frame *state)
{
	uint64_t record = state->registers.values[REGISTER_FP];
	uint64_t next = 0;
	uint64_t return_address = 0;

	if (!registers_have(&state->registers, REGISTER_FP) || !cfi_load_word(state, record, &next) ||
	    !cfi_load_word(state, record + sizeof next, &return_address))
		return false;
	state->registers.known = 0;
	state->return_slot = record + sizeof next;
	registers_set(&state->registers, REGISTER_FP, next);
	registers_set(&state->registers, REGISTER_PC, return_address & CODE_ADDRESS_MASK);
	if (FRAME_RECORD_IS_ON_TOP)
		registers_set(&state->registers, REGISTER_SP, record + 2 * sizeof next);
	return true;
}

/*
 * The index of this frame's caller in the kernel's frame-pointer chain; 0 if the chain does not pass through the frame.
 */
static size_t position_in_chain(const struct sample *sample, const struct unwind_frame *state)
{
	uint64_t record = sample->registers.values[REGISTER_FP];

	for (size_t i = 1; i < sample->user_depth && registers_have(&state->registers, REGISTER_FP); i++) {
		if (record == state->registers.values[REGISTER_FP])
			return i;
		if (!cfi_load_word(state, record, &record))
			break;
	}
	return 0;
}

/*
 * Goes on beyond the copy of the stack by the kernel's chain, which holds as long as each function keeps a frame
 * pointer.
 */
static void continue_with_frame_pointers(struct maps *maps, const struct sample *sample,
                                         const struct unwind_frame *state, struct callchain *callchain)
{
	struct code_lookup lookup = look_up(maps, callchain->addresses[callchain->depth - 1]);

	for (size_t i = position_in_chain(sample, state); i > 0 && i < sample->user_depth; i++) {
		uint64_t caller = (sample->user_chain[i] & CODE_ADDRESS_MASK) - 1;
		bool skips_caller = lookup.row && lookup.row->skips_caller;

		if (lookup.row && !lookup.row->keeps_frame_pointer && !skips_caller)
			return;
		lookup = look_up(maps, caller);
		callchain->has_gap |= lookup.is_code && skips_caller;
		if (!lookup.is_code || (skips_caller && !add(callchain, SKIPPED_CALLERS)) || !add(callchain, caller))
			return;
		if (lookup.is_entry_code || (lookup.row && lookup.row->is_outermost)) {
			callchain->completeness = STACK_COMPLETE;
			return;
		}
	}
}

static bool step(const struct code_lookup *lookup, struct unwind_frame *state)
{
	const uint64_t *values = state->registers.values;
	const uint64_t before[] = { values[REGISTER_PC], values[REGISTER_SP], values[REGISTER_FP] };
	bool by_rules = lookup->row && !lookup->row->changes_stack &&
	                (registers_have(&state->registers, REGISTER_SP) || !lookup->row->keeps_frame_pointer);

	if (!(by_rules ? cfi_apply(lookup->cfi, lookup->row, state) : follow_frame_pointer(state)))
		return false;
	/* A frame that gives itself as its caller would go on for ever. */
	return values[REGISTER_PC] != before[0] || values[REGISTER_SP] != before[1] || values[REGISTER_FP] != before[2];
}

/*
 * Steps to the caller if that takes a register which is not known, as in a sample from /proc. Returns the address by
 * which the caller is to be shown, or 0.
 */
static uint64_t step_with_recovery(struct maps *maps, bool is_innermost, uint64_t address, struct unwind_frame *state)
{
	uint64_t shown = 0;

	if (registers_have(&state->registers, REGISTER_FP))
		return 0;
	if (register_recovery_step_by_size(maps, address, state))
		return state->registers.values[REGISTER_PC] - 1;
	bool may_be_leaf = !FRAME_RECORD_IS_ON_TOP && is_innermost;

	return may_be_leaf && register_recovery_step_from_leaf(maps, address, state, &shown) ? shown : 0;
}

/* The step from one frame to its caller. */
struct caller {
	enum {
		CALLER_FOUND,
		CALLER_NOT_FOUND,
		CALLER_ON_OTHER_STACK, /* Only the kernel's chain of frame pointers may have it. */
		CALLER_NONE
	} result;
	/*
	 * The caller's address for looking up its rules. A return address is that of the instruction after the call, so
	 * it is 1 less; but a signal frame has the interrupted instruction itself.
	 */
	uint64_t address;
	uint64_t shown; /* Its address in the call chain. */
};

static struct caller caller_at(uint64_t address)
{
	return (struct caller){ CALLER_FOUND, address, address };
}

static struct caller find_caller(struct maps *maps, const struct code_lookup *lookup, bool is_innermost,
                                 uint64_t address, struct unwind_frame *state)
{
	const struct registers *registers = &state->registers;
	bool is_signal = lookup->row && lookup->row->is_signal;

	if (lookup->is_entry_code || lookup->role == RUNTIME_OUTERMOST || (lookup->row && lookup->row->is_outermost))
		return (struct caller){ .result = CALLER_NONE };
	if (lookup->row && lookup->row->changes_stack)
		return lookup->row->keeps_frame_pointer && step(lookup, state)
		               ? caller_at(registers->values[REGISTER_PC] - 1)
		               : (struct caller){ .result = CALLER_ON_OTHER_STACK };
	if ((!lookup->row || is_signal) && signal_frame_step(maps, state))
		return caller_at(registers->values[REGISTER_PC]);
	if (!lookup->row && register_recovery_step_without_rules(maps, address, state))
		return caller_at(registers->values[REGISTER_PC] - 1);
	/* In the first frame, code without rules may be using the frame pointer register for something else. */
	if (!lookup->row && registers_have(registers, REGISTER_FP) && registers->values[REGISTER_FP] == 0)
		return (struct caller){ .result = is_innermost ? CALLER_NOT_FOUND : CALLER_NONE };
	if (step(lookup, state))
		return caller_at(registers->values[REGISTER_PC] - !is_signal);
	uint64_t shown = step_with_recovery(maps, is_innermost, address, state);

	return (struct caller){ shown ? CALLER_FOUND : CALLER_NOT_FOUND, registers->values[REGISTER_PC] - 1, shown };
}

/* After a step has failed: fills in `callchain->cut` if the reason is that the frame reaches beyond the copy. */
static void note_cut(struct maps *maps, uint64_t address, const struct unwind_frame *state, struct callchain *callchain)
{
	const struct registers *registers = &state->registers;
	const struct cfi_row *row = look_up(maps, address).row;
	unsigned base = row ? row->base_register : REGISTER_FP;
	uint64_t bottom = registers->values[REGISTER_SP];
	/* A frame that only an expression describes, such as a signal's, is taken to be small. */
	uint64_t end = base == REGISTER_COUNT
	                       ? bottom + SIGNAL_FRAME_BYTES
	                       : registers->values[base] + (row ? (uint64_t)row->base_offset : 2 * sizeof end);
	bool is_in_copy = bottom >= state->stack_start && end - state->stack_start <= state->stack_bytes;

	if (is_in_copy || end <= bottom || !registers_have(registers, REGISTER_SP) ||
	    (base != REGISTER_COUNT && !registers_have(registers, base)))
		return;
	callchain->cut = (struct stack_cut){ callchain->depth, *registers, state->return_slot, end };
	callchain->cut.registers.values[REGISTER_PC] = address;
}

/* Lets a runtime step from the chain's last frame, if that is of its generated code. */
static enum runtime_step step_by_runtime(struct maps *maps, uint64_t address, struct unwind_frame *state,
                                         struct callchain *callchain)
{
	enum runtime_step step = runtime_process_step(maps->runtimes, address, callchain->depth == 1, state,
	                                              &callchain->addresses[callchain->depth - 1]);

	if (step == RUNTIME_STEP_BEYOND_COPY) {
		callchain->cut =
			(struct stack_cut){ callchain->depth, state->registers, state->return_slot, state->base };
		callchain->cut.registers.values[REGISTER_PC] = address;
	}
	return step;
}

/* Returns for how many frames it has given the registers, if `registers` is not NULL. */
static size_t unwind_user_stack(struct maps *maps, const struct sample *sample, struct callchain *callchain,
                                struct registers *registers)
{
	struct unwind_frame state = { sample->registers, .stack_start = sample->registers.values[REGISTER_SP],
		                      sample->stack, sample->stack_bytes };
	struct caller frame = caller_at(state.registers.values[REGISTER_PC]);
	struct code_lookup lookup = look_up(maps, frame.address);

	callchain->completeness = STACK_BROKEN;
	while ((lookup.is_code || !callchain->depth) && add(callchain, frame.shown)) {
		size_t depth = callchain->depth;

		if (registers)
			registers[depth - 1] = state.registers;
		if (!lookup.is_code || lookup.role == RUNTIME_LEAVES_STACK)
			break;
		callchain->stack_end =
			registers_have(&state.registers, REGISTER_SP) ? state.registers.values[REGISTER_SP] : 0;
		enum runtime_step step = lookup.is_generated ? step_by_runtime(maps, frame.address, &state, callchain)
		                                             : RUNTIME_STEP_UNKNOWN;

		if (step != RUNTIME_STEP_UNKNOWN && step != RUNTIME_STEP_DONE)
			break;
		struct caller caller = step == RUNTIME_STEP_DONE
		                               ? caller_at(state.registers.values[REGISTER_PC] - 1)
		                               : find_caller(maps, &lookup, depth == 1, frame.address, &state);

		if (caller.result == CALLER_NONE)
			callchain->completeness = STACK_COMPLETE;
		if (caller.result == CALLER_NOT_FOUND)
			note_cut(maps, frame.address, &state, callchain);
		if (caller.result == CALLER_NOT_FOUND || caller.result == CALLER_ON_OTHER_STACK)
			continue_with_frame_pointers(maps, sample, &state, callchain);
		if (caller.result != CALLER_FOUND)
			return depth;
		frame = caller;
		lookup = look_up(maps, frame.address);
	}
	return callchain->depth;
}

static bool is_known_code(struct maps *maps, uint64_t address)
{
	if (key_map_find(&maps->recovered.row_positions, address))
		return true;
	const struct mapping *mapping = maps_find(maps, address);

	return mapping && mapping->mmap.executable;
}

static void follow_chain(struct maps *maps, const struct sample *sample, struct callchain *callchain)
{
	size_t length = 1;

	add(callchain, sample->user_chain[0]);
	/*
	 * Where the register holds no frame pointer, the chain goes on with garbage, so stop at an address that is no
	 * code.
	 */
	for (; length < sample->user_depth; length++) {
		uint64_t caller = (sample->user_chain[length] & CODE_ADDRESS_MASK) - 1;

		if (!is_known_code(maps, caller))
			break;
		const struct cfi_row *row = look_up(maps, callchain->addresses[callchain->depth - 1]).row;

		/* Where Go begins a stack, the register may still lead into the one that it has left. */
		if (row && row->is_outermost)
			break;
		/* If the register still holds an outer frame's pointer, the chain skips the caller of this frame. */
		if (row && !row->keeps_frame_pointer && !row->is_from_debug_frame)
			callchain->has_gap |= add(callchain, SKIPPED_CALLERS);
		add(callchain, caller);
	}
	struct code_lookup last = look_up(maps, callchain->addresses[callchain->depth - 1]);

	callchain->ends_at_start = last.role == RUNTIME_OUTERMOST || (last.row && last.row->is_outermost);
	callchain->is_truncated = sample->chain_limit && sample->kernel_depth + length >= sample->chain_limit;
}

void unwind_with_registers(struct maps *maps, const struct sample *sample, struct callchain *callchain,
                           struct registers registers[MAX_STACK_DEPTH])
{
	bool has_registers = registers_have(&sample->registers, REGISTER_PC);
	size_t with_registers = 0;

	callchain->depth = callchain->cut.depth = callchain->stack_end = 0;
	callchain->completeness = STACK_UNVERIFIED;
	callchain->is_truncated = callchain->has_gap = callchain->ends_at_start = false;
	if (maps->is_stale) /* The cache of rules would hide that. */
		maps_find_or_reload(maps, sample->ip);
	if ((sample->stack_bytes || sample->stack_limit) && has_registers) {
		if (registers || !plain_frames_unwind(&maps->recovered, sample, callchain))
			with_registers = unwind_user_stack(maps, sample, callchain, registers);
	} else if (sample->user_depth) {
		follow_chain(maps, sample, callchain);
	} else if (!sample->in_kernel || has_registers) {
		add(callchain, sample->in_kernel ? sample->registers.values[REGISTER_PC] : sample->ip);
	}
	/* A precise event gives the instruction more exactly than the registers do. */
	if (!sample->in_kernel && !runtime_process_is_token(callchain->addresses[0]))
		callchain->addresses[0] = sample->ip;
	for (size_t i = with_registers; registers && i < callchain->depth; i++)
		registers[i].known = 0;
}

void unwind(struct maps *maps, const struct sample *sample, struct callchain *callchain)
{
	unwind_with_registers(maps, sample, callchain, NULL);
}
