/*
 * A function's parameters and result, from its DWARF: their names, their types, and where their values are when the
 * function is entered and when it returns. A location is given only if it is certain. A signature is read on the
 * analyser thread, and owns all its memory, so any thread may use it afterwards.
 */
#pragma once

#include "src/symbols/dso.h"
#include "src/symbols/parameters/calling_convention.h"

struct parameter {
	struct value_type type; /* Its first part has the parameter's name. */
	struct value_location location;
};

struct signature {
	/* DWARF does not describe the function, so the parameters and the result are just the usual registers. */
	bool is_raw;
	ARRAY(struct parameter) parameters;
	struct parameter result; /* Without parts if the function returns nothing. */
};

/* `entry` is where the arguments will be read: the function's first instruction, or in Go that after the stack check.
 */
struct signature *signature_read(const struct dso *dso, const struct elf_symbol *function, uint64_t entry, bool is_go);
/* Accepts NULL. */
void signature_free(struct signature *signature);
