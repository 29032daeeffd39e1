/*
 * Where the compiler's DWARF says that a parameter is at a function's first instruction. Runs on the analyser thread.
 */
#pragma once

#include "src/symbols/parameters/calling_convention.h"

struct described_location {
	struct value_location location;
	/*
	 * DWARF gives only the place to which the function's prologue moves the parameter, as in code that was not
	 * optimised.
	 */
	bool is_after_prologue;
	uint32_t used_registers; /* A bit for each general register that the value, or a piece of it, is computed from.
	                          */
};

/* The function whose parameter is described. */
struct described_function {
	Dwarf_Die *die;
	uint64_t address; /* The instruction for which the locations are wanted. */
	struct argument_registers registers;
};

/* `size` is that of the parameter's type. */
struct described_location described_location_read(const struct described_function *function, Dwarf_Die *parameter,
                                                  uint64_t size);
/* The position of a register among those that take arguments; their count for any other. */
size_t described_location_rank(const struct argument_registers *registers, unsigned number);
