/*
 * A dso, in perf's sense: one executable or shared library, with its symbols, its separate debug files, its line table
 * and its unwind rules. Users see it as a "module". The dso cache owns it. Like everything in src/symbols, it belongs
 * to the one thread that has that cache.
 */
#pragma once

#include <sys/stat.h>

#include "src/base/error.h"
#include "src/symbols/dwarf/dso_dwarf.h"
#include "src/symbols/elf/debuginfod.h"
#include "src/symbols/elf/line_table.h"
#include "src/symbols/elf/plt.h"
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
	bool has_lost_root; /* That root was not pfmtop's own, and `root_fd` does not have it. */
	bool is_loaded, has_fdes, has_variables, has_plt;
	/* Names, lines or a remark have come since it was loaded. Whoever has taken note of that clears it. */
	bool has_news;
	struct elf_file debug,
		mini; /* The separate debug file and the MiniDebugInfo. Each is closed if there is none. */
	struct dso_dwarf *dwarf; /* Or NULL. */
	bool is_reading; /* The DWARF is being read in the background, and there are no lines yet. */
	struct build_id missing; /* The debug file, or its dwz file, that a server might have. */
	struct debuginfod_fetch *fetch; /* The download of that file, while it goes on; or NULL. */
	bool has_failed_fetch;
	struct debug_sections debug_frame;
	struct dwarf_image debug_frame_image;
	struct plt plt;
	struct symtab functions, variables, fdes;
	struct line_table *lines; /* NULL without DWARF. */
	struct runtime_binary runtime;
	struct cfi cfi;
};

/* How the dsos of a cache are loaded. */
struct dso_loading {
	uint64_t dwarf_budget; /* The memory that is left for their DWARF. */
	bool reads_in_background; /* Large DWARF is read by a thread of its own. */
};

void dso_free(struct dso *dso);
/* Reads the dso's symbols and debug files, unless that has been done. `loading` must outlive the dso. */
void dso_load(struct dso *dso, int root_fd, struct dso_loading *loading);
/* Whether the dso lacks a file that has not been asked for yet; and starting the download of that. */
bool dso_wants_fetch(const struct dso *dso);
void dso_start_fetch(struct dso *dso);
/* These take in the result of the download or of the reading, whose job must be done. The first says if it worked. */
bool dso_finish_fetch(struct dso *dso, struct dso_loading *loading);
void dso_finish_reading(struct dso *dso);

/* The user who may have written the dso's debug information, and with it the paths of its source files. */
uid_t dso_debuginfo_owner(const struct dso *dso);

/*
 * Finds the function at an address: a symbol, a stub of the PLT, or else an entry of .eh_frame, whose name is empty
 * unless a label gives one. False if there is none of those.
 */
bool dso_find_function(struct dso *dso, uint64_t address, struct elf_symbol *function);
/* Like line_table_find(), but a runtime's own table goes before the DWARF. */
size_t dso_find_lines(struct dso *dso, uint64_t address, struct source_location locations[MAX_INLINE_DEPTH]);
/* Whether the address is in the PLT's stub for a function, where the stack is still as at a function's entry. */
bool dso_is_in_stub(struct dso *dso, uint64_t address);
/* Finds the DWARF entries of the compilation unit at an address, complete with the locations of their variables. */
bool dso_find_unit(const struct dso *dso, uint64_t address, Dwarf_Die *unit);
const struct elf_symbol *dso_find_variable(struct dso *dso, uint64_t address);
/* Adds the dso's functions or variables to a table, under all of their names, unsorted. */
void dso_list_symbols(const struct dso *dso, bool variables, struct symtab *table);
