/* One binary with all that is known of it. Like everything in this folder, it belongs to one thread. */
#pragma once

#include <sys/stat.h>

#include "src/base/error.h"
#include "src/symbols/companion.h"
#include "src/symbols/lines.h"
#include "src/symbols/rules.h"
#include "src/symbols/symtab.h"

struct module {
	uint32_t id; /* From 1, and below 2^16. */
	char *path;
	struct stat status; /* Zeroed without a file. */
	struct error remark; /* Why it lacks names or lines, and the remedy; or empty. */
	struct binary binary; /* Closed if it cannot be read. */

	int root_fd; /* Owned: the root folder of the first process that ran it. */
	bool is_loaded, has_entries, has_variables;
	struct binary debug, mini, shared;
	Dwarf *dwarf, *shared_dwarf;
	struct symtab functions, variables, entries;
	struct lines *lines; /* Or NULL. */
	struct rules rules;
};

void module_free(struct module *module);
/* Reads its symbols and debug files, once. `*dwarf_budget` is the memory left for DWARF. */
void module_load(struct module *module, int root_fd, uint64_t *dwarf_budget);

/* The user who can have written its debug information. */
uid_t module_author(const struct module *module);

/* The function at an address, or the entry of the unwind table with an empty name. False if there is neither. */
bool module_find_function(struct module *module, uint64_t address, struct elf_symbol *function);
const struct elf_symbol *module_find_variable(struct module *module, uint64_t address);
/* Adds its functions or variables under all of their names, unsorted. */
void module_list_symbols(const struct module *module, bool variables, struct symtab *table);
