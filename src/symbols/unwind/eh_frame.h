/* The entries of a binary's unwind table, which show where its functions are when it has no names for them. */
#pragma once

#include "src/symbols/elf/symtab.h"

/* Adds them without names, and sorts the table. */
void eh_frame_list(const struct elf_file *binary, struct symtab *table);
