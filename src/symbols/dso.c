#include "src/symbols/dso.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "src/os/fd_limit.h"
#include "src/symbols/safe_file.h"
#include "src/symbols/unwind/eh_frame.h"

void dso_free(struct dso *module)
{
	cfi_free(&module->rules);
	dwarf_cfi_end(module->rules.tables[0]);
	line_table_close(module->lines);
	dwarf_end(module->dwarf);
	dwarf_end(module->shared_dwarf);
	symtab_free(&module->functions);
	symtab_free(&module->variables);
	symtab_free(&module->entries);
	elf_file_close(&module->shared);
	elf_file_close(&module->mini);
	elf_file_close(&module->debug);
	elf_file_close(&module->file);
	safe_file_close_root(module->root_fd);
	free(module->path);
	free(module);
}

void dso_list_symbols(const struct dso *module, bool variables, struct symtab *table)
{
	symtab_add(table, &module->file, variables);
	symtab_add(table, &module->debug, variables);
	symtab_add(table, &module->mini, variables);
}

static void fill(struct symtab *table, const struct dso *module, bool variables)
{
	dso_list_symbols(module, variables, table);
	symtab_sort(table);
}

static bool has_dwarf(const struct elf_file *binary)
{
	return binary_section(binary, ".debug_info") || binary_section(binary, ".zdebug_info");
}

/* NULL if it is damaged. libdw would read past a table of strings whose last one has no end. */
static Dwarf *open_dwarf(const struct elf_file *binary)
{
	Dwarf *dwarf = dwarf_begin_elf(binary->elf, DWARF_C_READ, NULL);

	for (Elf_Scn *section = NULL; dwarf && (section = elf_nextscn(binary->elf, section));) {
		const char *name = elf_file_section_name(binary, section);
		const Elf_Data *data =
			strstr(name, "debug_line_str") || (strstr(name, "debug_str") && !strstr(name, "_offsets"))
				? elf_getdata(section, NULL)
				: NULL;

		if (data && data->d_buf && data->d_size && ((const char *)data->d_buf)[data->d_size - 1]) {
			dwarf_end(dwarf);
			return NULL;
		}
	}
	return dwarf;
}

static bool load_dwarf(struct dso *module, const struct elf_file *binary, struct home home, uint64_t *budget)
{
	bool needs_shared = debuginfo_needs_shared(binary);

	/* Left to itself, libdw would open whatever the link names. */
	if (needs_shared && !debuginfo_open_shared(binary, home, &module->shared))
		return error_set(&module->remark, "its debug information needs a shared (dwz) file that is missing, so "
		                                  "it has no lines; install all of its debug package");
	uint64_t bytes = elf_file_debug_bytes(binary) + elf_file_debug_bytes(&module->shared);

	if (bytes > *budget)
		return error_set(&module->remark,
		                 "its debug information takes %" PRIu64 "M and only %" PRIu64
		                 "M are left for that, so it has no lines; build it with -g1",
		                 bytes >> 20, *budget >> 20);
	if (needs_shared && !debuginfo_needs_shared(&module->shared))
		module->shared_dwarf = open_dwarf(&module->shared);
	if (!needs_shared || module->shared_dwarf)
		module->dwarf = open_dwarf(binary);
	if (!module->dwarf)
		return error_set(&module->remark, "its debug information is damaged or of an unknown kind, so it has "
		                                  "no lines; build or install it again");
	if (needs_shared)
		dwarf_setalt(module->dwarf, module->shared_dwarf);
	*budget -= bytes;
	module->lines = line_table_open(module->dwarf);
	module->rules.tables[1] = dwarf_getcfi(module->dwarf);
	return true;
}

/* libdw loads the table whole, and without section headers the rest of the file with it. */
static bool has_modest_unwind_table(const struct dso *module)
{
	return (uint64_t)module->status.st_size <= LARGEST_TABLE || binary_section_data(&module->file, ".eh_frame");
}

void dso_load(struct dso *module, int root_fd, uint64_t *dwarf_budget)
{
	struct home home = { root_fd, module->path };

	if (module->is_loaded || !module->file.elf)
		return;
	module->is_loaded = true;
	if (!has_dwarf(&module->file) && !debuginfo_open_debug(&module->file, home, &module->debug))
		debuginfo_open_mini(&module->file, &module->mini);
	fill(&module->functions, module, false);
	if (has_modest_unwind_table(module))
		module->rules.tables[0] = dwarf_getcfi_elf(module->file.elf);
	const struct elf_file *fullest = module->debug.elf ? &module->debug : &module->file;

	if (has_dwarf(fullest) || binary_section(fullest, ".debug_frame"))
		load_dwarf(module, fullest, home, dwarf_budget);
	if (module->lines && root_fd != OUR_ROOT)
		module->root_fd = fd_limit_admit(fcntl(root_fd, F_DUPFD_CLOEXEC, 0));
	if (has_dwarf(fullest))
		return;
	if (binary_section(fullest, ".symtab") || module->mini.elf)
		error_set(&module->remark,
		          "it has no line information; build it with -g, or install its debug package");
	else
		error_set(&module->remark, "it is stripped of its own names; install its debug package (-dbgsym, "
		                           "-debuginfo), or do not strip it");
}

uid_t dso_author(const struct dso *module)
{
	struct stat debug;

	return module->status.st_uid == 0 && module->debug.elf && fstat(module->debug.fd, &debug) == 0
	               ? debug.st_uid
	               : module->status.st_uid;
}

bool dso_find_function(struct dso *module, uint64_t address, struct elf_symbol *function)
{
	const struct elf_symbol *found = symtab_find(&module->functions, address);

	if (found) {
		*function = *found;
		return true;
	}
	if (!module->has_entries && module->file.elf)
		eh_frame_list(&module->file, &module->entries);
	module->has_entries = true;
	found = symtab_find(&module->entries, address);
	if (!found)
		return false;
	const struct elf_symbol *label = symtab_at(&module->functions, found->address);

	*function = *found;
	if (label && label->size == 0)
		function->name = label->name;
	return true;
}

const struct elf_symbol *dso_find_variable(struct dso *module, uint64_t address)
{
	if (!module->has_variables)
		fill(&module->variables, module, true);
	module->has_variables = true;
	return symtab_find(&module->variables, address);
}
