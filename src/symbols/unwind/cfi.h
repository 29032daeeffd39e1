/* A module's unwind rules: how to get from a frame's registers to its caller's. Each address is looked up once. */
#pragma once

#include <elfutils/libdw.h>

#include "src/base/array.h"
#include "src/base/key_map.h"
#include "src/perf/registers.h"

/* How to find the frame's base address, and one for each register that the function has saved or moved. */
struct cfi_rule {
	unsigned target; /* A register's number. */
	uint32_t first_operation, operation_count;
};

struct cfi_row {
	uint32_t first_rule, rule_count; /* The base address comes first. None if the address is not in the table. */
	unsigned return_register;
	bool is_outermost, is_signal;
	bool keeps_frame_pointer;
	bool is_from_debug_frame; /* Go keeps frame pointers, although its rules there do not use them. */
};

/* Set the tables; the rest starts as zeros. */
struct cfi {
	Dwarf_CFI *tables[2]; /* Of .eh_frame and .debug_frame. Not owned. Either may be NULL. */
	struct key_map by_address;
	ARRAY(struct cfi_row) rows;
	ARRAY(struct cfi_rule) rules;
	ARRAY(Dwarf_Op) operations;
};

/* One frame of a stack that is being unwound, with the sample's copy of the stack. */
struct unwind_frame {
	struct registers registers;
	uint64_t base; /* The canonical frame address (CFA): the stack pointer before the call that made the frame. */
	uint64_t stack_start; /* The target's address of the first byte of the copy. */
	const unsigned char *stack;
	size_t stack_bytes;
};

/* Reads a word of the target's stack. False if it lies outside the copy. */
bool cfi_load_word(const struct unwind_frame *state, uint64_t address, uint64_t *word);

void cfi_free(struct cfi *cfi);
/* NULL if no table covers the address. Valid until the next call. */
const struct cfi_row *cfi_find(struct cfi *cfi, uint64_t address);
/* Turns the frame's registers into its caller's. False if the caller's program counter cannot be had. */
bool cfi_apply(const struct cfi *cfi, const struct cfi_row *row, struct unwind_frame *state);
