/*
 * A table of the function or variable symbols of an ELF file or of the kernel, sorted by address. The names stay in the
 * file, which must outlive the table. Zeroed means empty.
 */
#pragma once

#include "src/symbols/elf/elf_file.h"

struct elf_symbol {
	uint64_t address, size;
	const char *name; /* The mangled name. */
	int rank; /* Of several symbols at one address, the one with the highest rank is kept. */
	bool is_local, is_old_version; /* An old symbol version is one that new programs are not linked to. */
	bool is_ifunc; /* The code is a resolver, which only picks the real function when the dso is loaded. */
};

struct symtab {
	ARRAY(struct elf_symbol) symbols;
};

/* Adds a binary's functions, or its variables. */
void symtab_add(struct symtab *table, const struct elf_file *binary, bool variables);
/* Sorts the table; call after the last addition. Of several names for one address, it keeps the most public. */
void symtab_sort(struct symtab *table);
void symtab_free(struct symtab *table);

/* The symbol whose size covers the address, or NULL. */
const struct elf_symbol *symtab_find(const struct symtab *table, uint64_t address);
/* The symbol that starts at the address, even one without a size; or NULL. */
const struct elf_symbol *symtab_at(const struct symtab *table, uint64_t address);
