/*
 * A dso, in perf's sense: one executable or shared library, with its symbols, its separate debug files, its line table
 * and its unwind rules. Users see it as a "module". The dso cache owns it. Like everything in src/symbols, it belongs
 * to the one thread that has that cache.
 */
#pragma once

#include <sys/stat.h>

#include "src/base/error.h"
#include "src/symbols/elf/debuginfo.h"
#include "src/symbols/elf/line_table.h"
#include "src/symbols/elf/symtab.h"
#include "src/symbols/runtimes/runtime_binary.h"
#include "src/symbols/unwind/cfi.h"

struct dso {
	uint32_t id; /* Counts from 1, and stays below 2^16. */
	char *path;
	struct stat status; /* Zeroed if the dso has no file. */
	struct error remark; /* Why the dso lacks names or lines, and the remedy; or empty. */
	struct elf_file file; /* Closed if the file cannot be read. */

	int root_fd; /* The root directory of the first process that ran it, for finding its source. Owned. */
	bool is_loaded, has_fdes, has_variables;
	/* The separate debug file, the MiniDebugInfo, and the dwz file. Each is closed if there is none. */
	struct elf_file debug, mini, shared;
	Dwarf *dwarf, *shared_dwarf;
	struct symtab functions, variables, fdes;
	struct line_table *lines; /* NULL without DWARF. */
	struct runtime_binary runtime;
	struct cfi cfi;
};

void dso_free(struct dso *dso);
/*
 * Reads the dso's symbols and debug files, unless that has been done. Subtracts the memory that its DWARF takes from
 * `*dwarf_budget`.
 */
void dso_load(struct dso *dso, int root_fd, uint64_t *dwarf_budget);

/* The user who may have written the dso's debug information, and with it the paths of its source files. */
uid_t dso_debuginfo_owner(const struct dso *dso);

/*
 * Finds the function at an address: a symbol, or else an entry of .eh_frame, whose name is empty unless a label gives
 * one. False if there is neither.
 */
bool dso_find_function(struct dso *dso, uint64_t address, struct elf_symbol *function);
/* Like line_table_find(), but a runtime's own table goes before the DWARF. */
size_t dso_find_lines(struct dso *dso, uint64_t address, struct source_location locations[MAX_INLINE_DEPTH]);
const struct elf_symbol *dso_find_variable(struct dso *dso, uint64_t address);
/* Adds the dso's functions or variables to a table, under all of their names, unsorted. */
void dso_list_symbols(const struct dso *dso, bool variables, struct symtab *table);
