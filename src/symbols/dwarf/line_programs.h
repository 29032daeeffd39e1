/*
 * Mends .debug_line for libdw. When a linker discards a function, as with --gc-sections, it leaves the function's lines
 * at address 0. libdw sorts all lines of a unit by address, and so would mix them with those of real code.
 */
#pragma once

#include <stddef.h>

/* Moves the sequences of discarded code to an address at which there is no code. No other byte changes. */
void line_programs_move_discarded(unsigned char *section, size_t size);
