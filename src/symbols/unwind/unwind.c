#include "src/symbols/unwind/unwind.h"

#include <string.h>

#include "src/base/alloc.h"
#include "src/base/text.h"
#include "src/symbols/unwind/register_recovery.h"

struct code_lookup {
	bool is_code;
	const struct cfi *cfi;
	const struct cfi_row *row; /* NULL if the code has no unwind rules. */
	bool ends_stack;
};

/* These functions of Go's runtime move to another stack. Their rules ignore that, and lead to stale addresses. */
static bool switches_go_stack(struct dso_address location)
{
	static const char *const names[] = { "asmcgocall", "systemstack", "morestack", "mcall", "mstart" };
	const struct elf_symbol *function = symtab_find(&location.dso->functions, location.address);
	const char *name = function ? text_after(function->name, "runtime.") : NULL;

	for (size_t i = 0; name && i < COUNT_OF(names); i++) {
		const char *rest = text_after(name, names[i]);

		if (rest && (!*rest || strcmp(rest, ".abi0") == 0))
			return true;
	}
	return false;
}

static struct code_lookup look_up(struct maps *maps, uint64_t address)
{
	struct mapping *mapping = maps_find_or_reload(maps, address);

	if (!mapping || !mapping->mmap.executable)
		return (struct code_lookup){ 0 };
	struct dso_address location = maps_resolve_code(maps, mapping, address);

	if (!location.has_address)
		return (struct code_lookup){ .is_code = true };
	const struct cfi_row *row = cfi_find(&location.dso->cfi, location.address);

	return (struct code_lookup){ true, &location.dso->cfi, row,
		                     row && row->is_from_debug_frame && switches_go_stack(location) };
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

		if (lookup.row && !lookup.row->keeps_frame_pointer)
			return;
		lookup = look_up(maps, caller);
		if (!lookup.is_code || !add(callchain, caller))
			return;
		if (lookup.row && lookup.row->is_outermost) {
			callchain->completeness = STACK_COMPLETE;
			return;
		}
	}
}

static bool is_outermost(const struct code_lookup *lookup, const struct registers *registers)
{
	return lookup->row ? lookup->row->is_outermost
	                   : registers_have(registers, REGISTER_FP) && registers->values[REGISTER_FP] == 0;
}

static bool step(const struct code_lookup *lookup, struct unwind_frame *state)
{
	const struct registers before = state->registers;
	bool by_rules = lookup->row && (registers_have(&before, REGISTER_SP) || !lookup->row->keeps_frame_pointer);

	if (!(by_rules ? cfi_apply(lookup->cfi, lookup->row, state) : follow_frame_pointer(state)))
		return false;
	/* A frame that gives itself as its caller would go on for ever. */
	return state->registers.values[REGISTER_PC] != before.values[REGISTER_PC] ||
	       state->registers.values[REGISTER_SP] != before.values[REGISTER_SP] ||
	       state->registers.values[REGISTER_FP] != before.values[REGISTER_FP];
}

/*
 * Steps to the caller if that takes a register which the sample lacks, as one from /proc does. Returns the address by
 * which the caller is to be shown, or 0.
 */
static uint64_t step_with_recovery(struct maps *maps, const struct sample *sample, const struct callchain *callchain,
                                   uint64_t address, struct unwind_frame *state)
{
	uint64_t shown = 0;

	if (registers_have(&sample->registers, REGISTER_FP) || registers_have(&state->registers, REGISTER_FP))
		return 0;
	if (register_recovery_step_by_size(maps, address, state))
		return state->registers.values[REGISTER_PC] - 1;
	bool may_be_leaf = !FRAME_RECORD_IS_ON_TOP && callchain->depth == 1;

	return may_be_leaf && register_recovery_step_from_leaf(maps, address, state, &shown) ? shown : 0;
}

static void unwind_user_stack(struct maps *maps, const struct sample *sample, struct callchain *callchain)
{
	struct unwind_frame state = { sample->registers, 0, sample->registers.values[REGISTER_SP], sample->stack,
		                      sample->stack_bytes };
	uint64_t address = state.registers.values[REGISTER_PC];
	struct code_lookup lookup = look_up(maps, address);

	callchain->completeness = STACK_BROKEN;
	add(callchain, address);
	while (lookup.is_code && !lookup.ends_stack) {
		/*
		 * A return address is that of the instruction after the call, but a signal frame has the interrupted
		 * one itself.
		 */
		bool returns_after_call = !lookup.row || !lookup.row->is_signal;

		if (is_outermost(&lookup, &state.registers)) {
			/*
			 * In the first frame, code without rules may be using the frame pointer register for something
			 * else.
			 */
			callchain->completeness = lookup.row || callchain->depth > 1 ? STACK_COMPLETE : STACK_BROKEN;
			return;
		}
		uint64_t shown = step(&lookup, &state) ? state.registers.values[REGISTER_PC] - returns_after_call
		                                       : step_with_recovery(maps, sample, callchain, address, &state);

		if (!shown) {
			continue_with_frame_pointers(maps, sample, &state, callchain);
			return;
		}
		address = state.registers.values[REGISTER_PC] - returns_after_call;
		lookup = look_up(maps, address);
		if (lookup.is_code && !add(callchain, shown))
			return;
	}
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
		const struct mapping *mapping = maps_find(maps, caller);

		if (!mapping || !mapping->mmap.executable)
			break;
		const struct cfi_row *row = look_up(maps, callchain->addresses[callchain->depth - 1]).row;

		/* If the register still holds an outer frame's pointer, the chain skips the caller of this frame. */
		if (row && !row->keeps_frame_pointer && !row->is_from_debug_frame)
			add(callchain, SKIPPED_CALLERS);
		add(callchain, caller);
	}
	callchain->is_truncated = sample->chain_limit && sample->kernel_depth + length >= sample->chain_limit;
}

void unwind(struct maps *maps, const struct sample *sample, struct callchain *callchain)
{
	callchain->depth = 0;
	callchain->completeness = STACK_UNVERIFIED;
	callchain->is_truncated = false;
	if (sample->stack_bytes && registers_have(&sample->registers, REGISTER_PC)) {
		unwind_user_stack(maps, sample, callchain);
	} else if (sample->user_depth) {
		follow_chain(maps, sample, callchain);
	} else if (!sample->in_kernel || registers_have(&sample->registers, REGISTER_PC)) {
		add(callchain, sample->in_kernel ? sample->registers.values[REGISTER_PC] : sample->ip);
	}
	if (!sample->in_kernel) /* A precise event gives the instruction more exactly than the registers do. */
		callchain->addresses[0] = sample->ip;
}
