/*
 * Names the stubs of the procedure linkage table as objdump does: memcpy@plt. No symbol table lists them, so each stub
 * is decoded as far as the slot of the GOT that it jumps through, and is named after that slot's relocation. This works
 * for x86-64, i386 and AArch64, whichever linker has laid out the table.
 */
#pragma once

#include "src/base/vector.h"
#include "src/symbols/elf/symtab.h"

/* The name of what is no stub of a single function: the code that calls the dynamic loader at a first call. */
#define PLT_REST_NAME "[plt]"

/* Zeroed means empty. */
struct plt {
	struct symtab stubs;
	struct vector names; /* Owned. */
};

/* `functions` gives the names of the binary's own functions that are chosen at load time (ifuncs). */
void plt_read(struct plt *plt, const struct elf_file *binary, const struct symtab *functions);
void plt_free(struct plt *plt);
