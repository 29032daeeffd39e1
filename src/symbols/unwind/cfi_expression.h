/* The DWARF expressions of unwind rules, worked out on a sample's registers and its copy of the stack. */
#pragma once

#include <elfutils/libdw.h>

#include "src/perf/registers.h"

struct frame_state {
	struct registers registers;
	uint64_t base; /* The stack pointer before the call that made this frame. */
	uint64_t stack_start;
	const unsigned char *stack;
	size_t stack_bytes;
};

struct evaluation {
	bool is_known;
	bool is_address; /* Of where the value is saved. */
	uint64_t value;
};

/* False if the word is outside the copy. */
bool cfi_expression_load(const struct frame_state *state, uint64_t address, uint64_t *word);
/* It knows the operations that compilers, linkers and the C library use for unwinding. None of them jumps. */
struct evaluation cfi_expression_evaluate(const Dwarf_Op *operations, size_t count, const struct frame_state *state);
