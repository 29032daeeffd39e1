/*
 * A dso's DWARF call frame information (CFI): the rules that lead from the registers of a frame to those of its caller.
 * libdw parses the tables; the rules for each address are cached here, and applied to a sample's copy of the stack. It
 * belongs to its dso.
 */
#pragma once

#include <elfutils/libdw.h>
#include <string.h>

#include "src/base/array.h"
#include "src/base/key_map.h"
#include "src/perf/registers.h"

/* The expression that gives the CFA, or the value of a register that the function has saved or moved. */
struct cfi_rule {
	unsigned target; /* The register's DWARF number. */
	uint32_t first_operation, operation_count;
};

/* A register that the function has saved on the stack, at this offset from the CFA. */
struct cfi_slot {
	uint8_t target;
	int16_t offset;
};

struct cfi_row {
	/* The row's range in `rules`, starting with the CFA's rule. It is empty if no table covers the address. */
	uint32_t first_rule, rule_count;
	unsigned return_register;
	/* If the CFA is a register plus an offset, these two; otherwise the register is REGISTER_COUNT. */
	unsigned base_register;
	int32_t base_offset;
	bool is_outermost, is_signal;
	bool keeps_frame_pointer;
	/* The row is from .debug_frame, where Go's rules ignore the frame pointer although Go code maintains it. */
	bool is_from_debug_frame;
	/* The caller is on another stack. Only the frame pointer leads there, and only with `keeps_frame_pointer`. */
	bool changes_stack;
	bool skips_caller; /* With that: the frame pointer is still the caller's, and so leads to the callers beyond it.
	                    */
	/*
	 * As in nearly all rows, the CFA is a register plus an offset, and `slots` say all the rest. A copy of such a
	 * row stays valid, and cfi_apply() needs no `cfi` for it.
	 */
	bool is_simple;
	uint8_t slot_count;
	struct cfi_slot slots[12];
};

struct runtime_binary;

/* Set `tables` and `runtime`; the rest starts as zeros. */
struct cfi {
	Dwarf_CFI *tables[2]; /* The tables of .eh_frame and .debug_frame. Not owned. Either may be NULL. */
	const struct runtime_binary *runtime; /* Its rules go before those of the tables. Not owned. May be NULL. */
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
	uint64_t return_slot; /* Where on the stack the program counter was found; 0 if it was in a register. */
};

/* Reads a word of the target's stack. False if it lies outside the copy. */
static inline bool cfi_load_word(const struct unwind_frame *state, uint64_t address, uint64_t *word)
{
	if (state->stack_bytes < sizeof *word || address - state->stack_start > state->stack_bytes - sizeof *word)
		return false;
	memcpy(word, state->stack + (address - state->stack_start), sizeof *word);
	return true;
}

void cfi_free(struct cfi *cfi);
/* The rules at a virtual address of the dso, valid until the next call; NULL if no table covers it. */
const struct cfi_row *cfi_find(struct cfi *cfi, uint64_t address);
/* Turns the frame's registers into its caller's. False if the caller's program counter cannot be found. */
bool cfi_apply(const struct cfi *cfi, const struct cfi_row *row, struct unwind_frame *state);
