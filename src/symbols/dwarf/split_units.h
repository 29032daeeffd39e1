/*
 * Split DWARF (-gsplit-dwarf). The binary has only the lines and a skeleton of each unit. The unit's entries, with its
 * inlined functions, are in a .dwo file or in the binary's package (.dwp), and are read when they are first needed.
 */
#pragma once

#include "src/base/vector.h"
#include "src/symbols/dwarf/dwarf_image.h"
#include "src/symbols/elf/debuginfo.h"

/* Set all but `opened`. What the pointers point to must outlive the units. */
struct split_units {
	struct dso_path where;
	const struct debug_sections *own, *package; /* The package is empty if there is none. */
	uint64_t *budget; /* The memory that is left for DWARF. */
	struct error *remark; /* Gets the reason if a unit's entries are missing. */
	struct vector opened;
};

/* The root entries by which libdw is to be asked for a unit's lines, and for its functions. */
struct unit_roots {
	Dwarf_Die lines, entries;
};

/* For a unit that is not split, both roots are the unit itself. So is the second if the entries are missing. */
struct unit_roots split_units_open(struct split_units *units, Dwarf_Die *unit);
void split_units_free(struct split_units *units);
