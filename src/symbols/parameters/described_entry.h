/* Finds the DWARF entry that describes a function or a global variable, and the members of such a variable. */
#pragma once

#include "src/symbols/dso.h"

/* Finds the function that starts at an address, below the root of its compilation unit. */
bool described_entry_find_function(Dwarf_Die *unit, uint64_t address, Dwarf_Die *function);

struct described_member {
	uint64_t offset, size;
};

/* Finds where a member such as ".used[3].count" lies in the variable at an address. */
bool described_entry_find_member(const struct dso *dso, uint64_t address, const char *path,
                                 struct described_member *member, struct error *why);
