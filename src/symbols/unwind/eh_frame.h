/*
 * Lists the address ranges of the frame description entries (FDEs) in a binary's .eh_frame. They show where the
 * functions of a stripped binary begin and end.
 */
#pragma once

#include "src/symbols/elf/symtab.h"

/* Adds each range to the table as a symbol with an empty name, and sorts the table. */
void eh_frame_list(const struct elf_file *binary, struct symtab *table);
