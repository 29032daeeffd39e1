/*
 * Finds the calls of Python's interpreter loop in an unwound stack, and what each was running at that very moment.
 *
 * The loop keeps its instruction pointer in a register that calls preserve, or else among its local variables, and a
 * sample has both. Which variable that is depends on the compiler, and others hold stale pointers, so it is learned: it
 * is the one that agrees best with the registers and with the readings, and that changes most.
 */
#pragma once

#include "src/perf/registers.h"
#include "src/symbols/runtimes/python_history.h"

enum {
	PYTHON_LOOP_SLOTS = 128 /* How many words of the loop's frame are considered. */
};

/* What is known of one process's interpreter loop. Set the first three members, and zero the rest. */
struct python_loop {
	const struct python_layout *layout;
	uint64_t module_start, module_end; /* The code of the binary that it is in. */
	uint64_t frame_bytes;
	uint64_t times_alone[REGISTER_COUNT]; /* How often a register was the only one that pointed into bytecode. */
	uint64_t samples;
	size_t best_slot;
	struct python_slot {
		uint64_t last_value;
		uint32_t score, pointers, agreements;
	} slots[PYTHON_LOOP_SLOTS];
};

static inline bool python_levels_is_interpreter(const struct python_loop *loop, uint64_t address)
{
	return address >= loop->module_start && address < loop->module_end;
}

/*
 * Lists the levels, without their code. A compiler moves the loop's rare paths out of its symbol; a frame of those is
 * known by an anchor in it, for which `is_anchor` is asked.
 */
void python_levels_find(struct python_loop *loop, const struct runtime_stack *stack,
                        bool (*is_anchor)(const void *context, uint64_t address), const void *context,
                        struct python_sample *sample);
/* Sets the code and the line of each level for which the sample tells them. */
void python_levels_identify(struct python_loop *loop, const struct runtime_stack *stack,
                            const struct python_history *history, struct python_sample *sample);
