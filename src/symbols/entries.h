/* The entries of a binary's unwind table, which show where its functions are when it has no names for them. */
#pragma once

#include "src/symbols/symtab.h"

/* Adds them without names, and sorts the table. */
void entries_list(const struct binary *binary, struct symtab *table);
