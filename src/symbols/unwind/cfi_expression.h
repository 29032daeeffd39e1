/* The DWARF expressions of unwind rules, worked out on a sample's registers and its copy of the stack. */
#pragma once

#include <elfutils/libdw.h>

#include "src/perf/registers.h"

struct unwind_frame {
	struct registers registers;
	uint64_t base; /* The stack pointer before the call that made this frame. */
	uint64_t stack_start;
	const unsigned char *stack;
	size_t stack_bytes;
};

struct cfi_value {
	bool is_known;
	bool is_address; /* Of where the value is saved. */
	uint64_t value;
};

/* False if the word is outside the copy. */
bool cfi_load_word(const struct unwind_frame *state, uint64_t address, uint64_t *word);
/* It knows the operations that compilers, linkers and the C library use for unwinding. None of them jumps. */
struct cfi_value cfi_expression_evaluate(const Dwarf_Op *operations, size_t count, const struct unwind_frame *state);
