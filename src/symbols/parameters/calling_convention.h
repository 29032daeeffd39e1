/*
 * Where the arguments and the result of a C or C++ function go, by the System V ABI of x86-64 and by the procedure call
 * standard of AArch64. Registers go by their DWARF numbers. Pure arithmetic.
 */
#pragma once

#include "src/symbols/parameters/value_type.h"

enum {
	MAX_REGISTER_PIECES = 4
};

/* Some bytes of a value, in the low end of a register. */
struct register_piece {
	uint64_t offset, size;
	unsigned number;
};

/* Where a value is at a function's first instruction or, for a result, at its return. Zeroed means unknown. */
struct value_location {
	enum {
		LOCATION_UNKNOWN,
		LOCATION_REGISTERS,
		LOCATION_STACK, /* At `number` bytes above the stack pointer that the caller had before the call. */
		LOCATION_CONSTANT, /* The value is `number`. */
	} kind;
	bool is_indirect; /* The location holds the address of the value. */
	uint64_t number;
	struct register_piece pieces[MAX_REGISTER_PIECES];
	size_t piece_count;
};

/* The general registers that take arguments, in order. */
struct argument_registers {
	size_t count;
	unsigned char numbers[16];
};

/* Hands out the registers and the stack to one function's arguments. Set `machine`; the rest starts as zeros. */
struct calling_convention {
	unsigned machine; /* EM_X86_64 or EM_AARCH64. With any other, all locations are unknown. */
	size_t general_used, vector_used;
	uint64_t stack_used;
	bool is_lost; /* An earlier value's location is unknown, and so are those of all later ones. */
};

/* The argument registers of C, or with `is_go` of Go. None for an unknown machine. */
struct argument_registers calling_convention_registers(unsigned machine, bool is_go);
/* Call this first for a function with a result, which may take a hidden argument. */
struct value_location calling_convention_result(struct calling_convention *convention, const struct type_layout *type);
struct value_location calling_convention_next_argument(struct calling_convention *convention,
                                                       const struct type_layout *type);
