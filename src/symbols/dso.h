/* One binary with all that is known of it. Like everything in this folder, it belongs to one thread. */
#pragma once

#include <sys/stat.h>

#include "src/base/error.h"
#include "src/symbols/elf/debuginfo.h"
#include "src/symbols/elf/line_table.h"
#include "src/symbols/elf/symtab.h"
#include "src/symbols/unwind/cfi.h"

struct dso {
	uint32_t id; /* From 1, and below 2^16. */
	char *path;
	struct stat status; /* Zeroed without a file. */
	struct error remark; /* Why it lacks names or lines, and the remedy; or empty. */
	struct elf_file file; /* Closed if it cannot be read. */

	int root_fd; /* Owned: the root folder of the first process that ran it. */
	bool is_loaded, has_fdes, has_variables;
	struct elf_file debug, mini, shared;
	Dwarf *dwarf, *shared_dwarf;
	struct symtab functions, variables, fdes;
	struct line_table *lines; /* Or NULL. */
	struct cfi cfi;
};

void dso_free(struct dso *dso);
/* Reads its symbols and debug files, once. `*dwarf_budget` is the memory left for DWARF. */
void dso_load(struct dso *dso, int root_fd, uint64_t *dwarf_budget);

/* The user who can have written its debug information. */
uid_t dso_debuginfo_owner(const struct dso *dso);

/* The function at an address, or the entry of the unwind table with an empty name. False if there is neither. */
bool dso_find_function(struct dso *dso, uint64_t address, struct elf_symbol *function);
const struct elf_symbol *dso_find_variable(struct dso *dso, uint64_t address);
/* Adds its functions or variables under all of their names, unsorted. */
void dso_list_symbols(const struct dso *dso, bool variables, struct symtab *table);
