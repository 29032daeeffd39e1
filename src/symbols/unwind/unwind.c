#include "src/symbols/unwind/unwind.h"

#include "src/base/alloc.h"

struct lookup {
	bool is_code;
	const struct cfi *rules;
	const struct cfi_row *row; /* Or NULL. */
};

static struct lookup look_up(struct maps *space, uint64_t address)
{
	struct mapping *mapping = maps_find_or_reload(space, address);

	if (!mapping || !mapping->mmap.executable)
		return (struct lookup){ 0 };
	struct dso_address spot = maps_resolve_code(space, mapping, address);

	if (!spot.has_address)
		return (struct lookup){ .is_code = true };
	return (struct lookup){ true, &spot.dso->rules, cfi_find(&spot.dso->rules, spot.address) };
}

static bool add(struct callchain *walk, uint64_t address)
{
	if (walk->depth == COUNT_OF(walk->addresses))
		return false;
	walk->addresses[walk->depth++] = address;
	return true;
}

/* For code without rules, such as a JIT's. */
static bool follow_frame_pointer(struct frame_state *state)
{
	uint64_t record = state->registers.values[REGISTER_FP];
	uint64_t next = 0;
	uint64_t return_address = 0;

	if (!registers_have(&state->registers, REGISTER_FP) || !cfi_expression_load(state, record, &next) ||
	    !cfi_expression_load(state, record + sizeof next, &return_address))
		return false;
	state->registers.known = 0;
	registers_set(&state->registers, REGISTER_FP, next);
	registers_set(&state->registers, REGISTER_PC, return_address & CODE_ADDRESS_MASK);
	if (FRAME_RECORD_IS_ON_TOP)
		registers_set(&state->registers, REGISTER_SP, record + 2 * sizeof next);
	return true;
}

/* Where the kernel's chain has the caller of the present frame; 0 if the chain does not pass through that frame. */
static size_t position_in_chain(const struct sample *sample, const struct frame_state *state)
{
	uint64_t record = sample->registers.values[REGISTER_FP];

	for (size_t i = 1; i < sample->user_depth && registers_have(&state->registers, REGISTER_FP); i++) {
		if (record == state->registers.values[REGISTER_FP])
			return i;
		if (!cfi_expression_load(state, record, &record))
			break;
	}
	return 0;
}

/* Beyond the copy, the chain can be trusted for as long as each function keeps a frame pointer. */
static void go_on_by_chain(struct maps *space, const struct sample *sample, const struct frame_state *state,
                           struct callchain *walk)
{
	struct lookup lookup = look_up(space, walk->addresses[walk->depth - 1]);

	for (size_t i = position_in_chain(sample, state); i > 0 && i < sample->user_depth; i++) {
		uint64_t caller = (sample->user_chain[i] & CODE_ADDRESS_MASK) - 1;

		if (lookup.row && !lookup.row->keeps_frame_pointer)
			return;
		lookup = look_up(space, caller);
		if (!lookup.is_code || !add(walk, caller))
			return;
		if (lookup.row && lookup.row->is_outermost) {
			walk->wholeness = STACK_WHOLE;
			return;
		}
	}
}

static bool is_at_the_start(const struct lookup *lookup, const struct registers *registers)
{
	return lookup->row ? lookup->row->is_outermost
	                   : registers_have(registers, REGISTER_FP) && registers->values[REGISTER_FP] == 0;
}

static bool step(const struct lookup *lookup, struct frame_state *state)
{
	const struct registers before = state->registers;
	bool by_rules = lookup->row && (registers_have(&before, REGISTER_SP) || !lookup->row->keeps_frame_pointer);

	if (!(by_rules ? cfi_apply(lookup->rules, lookup->row, state) : follow_frame_pointer(state)))
		return false;
	/* A frame that gives itself as its caller would go on for ever. */
	return state->registers.values[REGISTER_PC] != before.values[REGISTER_PC] ||
	       state->registers.values[REGISTER_SP] != before.values[REGISTER_SP] ||
	       state->registers.values[REGISTER_FP] != before.values[REGISTER_FP];
}

static void unwind_copy(struct maps *space, const struct sample *sample, struct callchain *walk)
{
	struct frame_state state = { sample->registers, 0, sample->registers.values[REGISTER_SP], sample->stack,
		                     sample->stack_bytes };
	struct lookup lookup = look_up(space, state.registers.values[REGISTER_PC]);

	walk->wholeness = STACK_CUT;
	add(walk, state.registers.values[REGISTER_PC]);
	while (lookup.is_code) {
		/* What a signal interrupted was not at a call. */
		bool returns_after_call = !lookup.row || !lookup.row->is_signal;

		if (is_at_the_start(&lookup, &state.registers)) {
			/* In its first frame, code without rules may just be using the register for something else. */
			walk->wholeness = lookup.row || walk->depth > 1 ? STACK_WHOLE : STACK_CUT;
			return;
		}
		if (!step(&lookup, &state)) {
			go_on_by_chain(space, sample, &state, walk);
			return;
		}
		uint64_t caller = state.registers.values[REGISTER_PC] - returns_after_call;

		lookup = look_up(space, caller);
		if (lookup.is_code && !add(walk, caller))
			return;
	}
}

static void follow_chain(struct maps *space, const struct sample *sample, struct callchain *walk)
{
	size_t length = 1;

	add(walk, sample->user_chain[0]);
	/* Where the register is no frame pointer, the chain goes on with whatever it points to. */
	for (; length < sample->user_depth; length++) {
		uint64_t caller = (sample->user_chain[length] & CODE_ADDRESS_MASK) - 1;
		const struct mapping *mapping = maps_find(space, caller);

		if (!mapping || !mapping->mmap.executable)
			break;
		const struct cfi_row *row = look_up(space, walk->addresses[walk->depth - 1]).row;

		/* If the register still holds an outer frame's pointer, the chain passes over this one's caller. */
		if (row && !row->keeps_frame_pointer && !row->is_from_debug_frame)
			add(walk, SKIPPED_CALLERS);
		add(walk, caller);
	}
	walk->is_truncated = sample->chain_limit && sample->kernel_depth + length >= sample->chain_limit;
}

void unwind(struct maps *space, const struct sample *sample, struct callchain *walk)
{
	walk->depth = 0;
	walk->wholeness = STACK_UNJUDGED;
	walk->is_truncated = false;
	if (sample->stack_bytes && registers_have(&sample->registers, REGISTER_PC)) {
		unwind_copy(space, sample, walk);
	} else if (sample->user_depth) {
		follow_chain(space, sample, walk);
	} else if (!sample->in_kernel || registers_have(&sample->registers, REGISTER_PC)) {
		add(walk, sample->in_kernel ? sample->registers.values[REGISTER_PC] : sample->ip);
	}
	if (!sample->in_kernel) /* A precise event knows the instruction better than the registers do. */
		walk->addresses[0] = sample->ip;
}
