/*
 * Mends the DWARF that `dwz --dwarf-5` writes, for libdw. That looks up a DW_FORM_ref_sup4 in the file that has the
 * reference, and finds a wrong entry. It follows the older DW_FORM_GNU_ref_alt, which means the same, correctly.
 */
#pragma once

#include "src/symbols/dwarf/debug_sections.h"

/* Gives the units of `info` new abbreviations with that form, and frees the old ones. False if they are damaged. */
bool supplementary_forms_replace(struct section_bytes info, struct section_bytes *abbrev);
