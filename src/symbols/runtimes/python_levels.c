#include "src/symbols/runtimes/python_levels.h"

#include "src/base/alloc.h"
#include "src/base/u64.h"
#include "src/symbols/unwind/unwind.h"

enum {
	/* Each of the first samples votes on the slots, and later only one in so many. */
	FIRST_VOTES = 256,
	VOTE_PERIOD = 32,
};

/* By their DWARF numbers. */
#if defined(__aarch64__)
static const unsigned preserved_registers[] = { 19, 20, 21, 22, 23, 24, 25, 26, 27, 28 };
#else
static const unsigned preserved_registers[] = { 3, 6, 12, 13, 14, 15 };
#endif

/* What is needed to look pointers up for one sample. */
struct pointer_search {
	struct python_loop *loop;
	const struct runtime_stack *stack;
	const struct python_history *history;
	const struct python_reading *nearest; /* Or NULL. */
};

/* 0 if it is not known. */
static uint64_t register_of(const struct runtime_stack *stack, size_t index, unsigned number)
{
	return index < stack->callchain->depth && registers_have(&stack->registers[index], number)
	               ? stack->registers[index].values[number]
	               : 0;
}

static bool is_in_loop(const struct python_loop *loop, uint64_t address)
{
	return address >= loop->layout->loop_start && address < loop->layout->loop_end;
}

static uint64_t frame_bytes(const struct runtime_stack *stack, size_t index)
{
	uint64_t start = register_of(stack, index, REGISTER_SP);

	return start ? delta_u64(start, register_of(stack, index + 1, REGISTER_SP)) : 0;
}

void python_levels_find(struct python_loop *loop, const struct runtime_stack *stack,
                        bool (*is_anchor)(const void *context, uint64_t address), const void *context,
                        struct python_sample *sample)
{
	const struct callchain *callchain = stack->callchain;

	sample->level_count = 0;
	sample->is_whole = callchain->completeness == STACK_COMPLETE;
	for (size_t i = 0; i < callchain->depth && sample->level_count < MAX_PYTHON_LEVELS; i++) {
		uint64_t start = register_of(stack, i, REGISTER_SP);
		uint64_t bytes = frame_bytes(stack, i);
		bool is_level = start && is_in_loop(loop, callchain->addresses[i]);

		sample->is_whole &= start != 0;
		if (!start || !python_levels_is_interpreter(loop, callchain->addresses[i]))
			continue;
		/* In its first and last instructions, a function's frame is not whole. */
		if (is_level && (i > 0 || bytes > loop->frame_bytes) && bytes)
			loop->frame_bytes = bytes;
		else if (is_level)
			is_level = !bytes || bytes == loop->frame_bytes;
		for (uint64_t offset = 0; !is_level && (bytes == loop->frame_bytes || !loop->frame_bytes) &&
		                          offset < min_u64(bytes, PYTHON_LOOP_SLOTS * sizeof offset);
		     offset += sizeof offset)
			is_level = is_anchor(context, start + offset);
		if (is_level)
			sample->levels[sample->level_count++] =
				(struct python_level){ i, start, .end = start + (bytes ? bytes : loop->frame_bytes) };
	}
	sample->is_whole &= sample->level_count < MAX_PYTHON_LEVELS;
}

static uint64_t slot_of(const struct pointer_search *search, const struct python_level *level, size_t slot)
{
	const struct sample *sample = search->stack->sample;
	uint64_t address = level->start + slot * sizeof address;
	uint64_t offset = address - sample->registers.values[REGISTER_SP];

	return address < level->end && offset < delta_u64(sizeof address - 1, sample->stack_bytes)
	               ? runtime_word(sample->stack, offset)
	               : 0;
}

/* Sets the level's code and line if the value points into bytecode. */
static bool take_pointer(const struct pointer_search *search, uint64_t pointer, struct python_level *level)
{
	struct python_code code =
		pointer && pointer % PYTHON_INSTRUCTION_BYTES == 0
			? python_history_find_code(search->history, search->nearest, search->stack->time_ns, pointer)
			: (struct python_code){ 0 };
	/* From 3.12, the pointer has passed the instruction by the time that it runs. */
	uint64_t passed = search->loop->layout->minor > 11 ? PYTHON_INSTRUCTION_BYTES : 0;

	if (!code.function)
		return false;
	level->code = code;
	level->offset = (uint32_t)(pointer - code.start);
	level->line = python_code_line(code.function, delta_u64(passed, pointer - code.start));
	return true;
}

/*
 * Several registers may point into bytecode: to the start of the code, to the instruction before, or into a function
 * that has just returned. The one that has most often been the only one counts, and among equals the highest pointer.
 */
static bool search_registers(const struct pointer_search *search, const struct python_level *outer,
                             struct python_level *level)
{
	uint64_t *times_alone = search->loop->times_alone;
	uint64_t best_value = 0;
	unsigned best = 0;
	size_t pointers = 0;

	for (size_t i = 0; i < COUNT_OF(preserved_registers); i++) {
		unsigned number = preserved_registers[i];
		uint64_t value = register_of(search->stack, level->index, number);
		struct python_level found = *level;
		/* A call that has just begun still has its caller's values. */
		bool is_inherited =
			outer && level->index == 0 && value == register_of(search->stack, outer->index, number);

		if (is_inherited || !take_pointer(search, value, &found))
			continue;
		if (!pointers++ || times_alone[number] > times_alone[best] ||
		    (times_alone[number] == times_alone[best] && value > best_value)) {
			*level = found;
			best = number;
			best_value = value;
		}
	}
	times_alone[best] += pointers == 1;
	return pointers;
}

/* `truth` is the innermost level as well as it is known without the slots. */
static void vote(const struct pointer_search *search, const struct python_level *truth)
{
	struct python_loop *loop = search->loop;

	for (size_t i = 0; i < PYTHON_LOOP_SLOTS; i++) {
		struct python_slot *slot = &loop->slots[i];
		struct python_level found = *truth;
		uint64_t value = slot_of(search, truth, i);

		if (!take_pointer(search, value, &found))
			continue;
		bool agrees = found.code.function == truth->code.function;

		slot->pointers++;
		slot->agreements += agrees;
		slot->score += agrees ? 1U + (found.line == truth->line) : 0;
		slot->score += slot->last_value && value != slot->last_value;
		slot->last_value = value;
		loop->best_slot = slot->score > loop->slots[loop->best_slot].score ? i : loop->best_slot;
	}
}

static void learn(const struct pointer_search *search, const struct python_sample *sample)
{
	struct python_loop *loop = search->loop;
	const struct python_reading *nearest = search->nearest;
	struct python_level truth = sample->levels[0];
	size_t base = 0;

	while (nearest && base + 1 < nearest->depth && !nearest->frames[base].anchor)
		base++;
	if (!truth.code.function && nearest && nearest->frames[base].anchor - truth.start < truth.end - truth.start) {
		truth.code = nearest->frames[0].code;
		truth.line = nearest->frames[0].line;
	}
	if (truth.code.function && (loop->samples++ < FIRST_VOTES || loop->samples % VOTE_PERIOD == 0))
		vote(search, &truth);
}

void python_levels_identify(struct python_loop *loop, const struct runtime_stack *stack,
                            const struct python_history *history, struct python_sample *sample)
{
	struct pointer_search search = { loop, stack, history,
		                         python_history_nearest(history, sample->tid, sample->time_ns) };

	for (size_t i = 0; i < sample->level_count; i++) {
		struct python_level *level = &sample->levels[i];
		bool is_known = search_registers(&search, i + 1 < sample->level_count ? level + 1 : NULL, level);

		if (i == 0)
			learn(&search, sample);
		const struct python_slot *best = &loop->slots[loop->best_slot];

		/* If the pointer never leaves its register, even the best slot is of no use. */
		if (!is_known && 4 * best->agreements > best->pointers)
			take_pointer(&search, slot_of(&search, level, loop->best_slot), level);
	}
}
