/* A table of symbols, sorted by address. Zeroed means empty. It does not own the names. */
#pragma once

#include "src/symbols/elf/elf_file.h"

struct elf_symbol {
	uint64_t address, size;
	const char *name; /* Mangled. */
	int rank; /* Among those of one address. */
	bool is_local, is_old_version; /* The latter is a version that new programs are not linked to. */
	bool is_ifunc; /* The code only picks the real function when the module is loaded. */
};

struct symtab {
	ARRAY(struct elf_symbol) symbols;
};

/* Adds a binary's functions, or its variables. */
void symtab_add(struct symtab *table, const struct elf_file *binary, bool variables);
/* After the last addition. Of several names for one address, the most public stays. */
void symtab_sort(struct symtab *table);
void symtab_free(struct symtab *table);

/* The symbol whose size covers the address, or NULL. */
const struct elf_symbol *symtab_find(const struct symtab *table, uint64_t address);
/* The one that starts there, even without a size; or NULL. */
const struct elf_symbol *symtab_at(const struct symtab *table, uint64_t address);
