/* Takes one unit out of a DWARF package (.dwp), in GNU's version 2 of the format or in that of DWARF 5. */
#pragma once

#include "src/symbols/dwarf/debug_sections.h"

/* The sections that the unit's own .dwo file would have. Most point into the package. */
struct packaged_unit {
	struct section_bytes sections[SECTION_COUNT];
};

/* False if the package has no unit with this id, or its index is damaged. Free the unit either way. */
bool dwarf_package_find(const struct section_bytes package[SECTION_COUNT], uint64_t id, struct packaged_unit *unit);
void dwarf_package_free_unit(struct packaged_unit *unit);
