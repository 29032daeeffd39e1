#include "src/symbols/dso.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "src/os/fd_limit.h"
#include "src/symbols/safe_file.h"
#include "src/symbols/unwind/eh_frame.h"

void dso_free(struct dso *dso)
{
	cfi_free(&dso->cfi);
	dwarf_cfi_end(dso->cfi.tables[0]);
	line_table_close(dso->lines);
	runtime_binary_close(&dso->runtime);
	dwarf_end(dso->dwarf);
	dwarf_end(dso->shared_dwarf);
	symtab_free(&dso->functions);
	symtab_free(&dso->variables);
	symtab_free(&dso->fdes);
	elf_file_close(&dso->shared);
	elf_file_close(&dso->mini);
	elf_file_close(&dso->debug);
	elf_file_close(&dso->file);
	safe_file_close_root(dso->root_fd);
	free(dso->path);
	free(dso);
}

void dso_list_symbols(const struct dso *dso, bool variables, struct symtab *table)
{
	symtab_add(table, &dso->file, variables);
	symtab_add(table, &dso->debug, variables);
	symtab_add(table, &dso->mini, variables);
	if (!variables)
		runtime_binary_list_functions(&dso->runtime, table);
}

static void fill(struct symtab *table, const struct dso *dso, bool variables)
{
	dso_list_symbols(dso, variables, table);
	symtab_sort(table);
}

static bool has_dwarf(const struct elf_file *binary)
{
	return elf_file_section(binary, ".debug_info") || elf_file_section(binary, ".zdebug_info");
}

/* NULL if the DWARF is damaged. libdw would read past the end of a string table whose last string has no NUL. */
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

static bool load_dwarf(struct dso *dso, const struct elf_file *binary, struct dso_path dso_path, uint64_t *budget)
{
	bool needs_shared = debuginfo_needs_shared(binary);

	/* Open the dwz file here: left to itself, libdw would open whatever .gnu_debugaltlink names. */
	if (needs_shared && !debuginfo_open_shared(binary, dso_path, &dso->shared))
		return error_set(&dso->remark, "its debug information needs a shared (dwz) file that is missing, so "
		                               "it has no lines; install all of its debug package");
	uint64_t bytes = elf_file_debug_bytes(binary) + elf_file_debug_bytes(&dso->shared);

	if (bytes > *budget)
		return error_set(&dso->remark,
		                 "its debug information takes %" PRIu64 "M and only %" PRIu64
		                 "M are left for that, so it has no lines; build it with -g1",
		                 bytes >> 20, *budget >> 20);
	if (needs_shared && !debuginfo_needs_shared(&dso->shared))
		dso->shared_dwarf = open_dwarf(&dso->shared);
	if (!needs_shared || dso->shared_dwarf)
		dso->dwarf = open_dwarf(binary);
	if (!dso->dwarf)
		return error_set(&dso->remark, "its debug information is damaged or of an unknown kind, so it has "
		                               "no lines; build or install it again");
	if (needs_shared)
		dwarf_setalt(dso->dwarf, dso->shared_dwarf);
	*budget -= bytes;
	dso->lines = line_table_open(dso->dwarf);
	dso->cfi.tables[1] = dwarf_getcfi(dso->dwarf);
	return true;
}

/* libdw loads .eh_frame whole, and without section headers the rest of the file with it. */
static bool eh_frame_is_within_limit(const struct dso *dso)
{
	return (uint64_t)dso->status.st_size <= MAX_ELF_TABLE_BYTES || elf_file_section_data(&dso->file, ".eh_frame");
}

void dso_load(struct dso *dso, int root_fd, uint64_t *dwarf_budget)
{
	struct dso_path dso_path = { root_fd, dso->path };

	if (dso->is_loaded || !dso->file.elf)
		return;
	dso->is_loaded = true;
	if (!has_dwarf(&dso->file) && !debuginfo_open_debug(&dso->file, dso_path, &dso->debug))
		debuginfo_open_mini(&dso->file, &dso->mini);
	runtime_binary_open(&dso->runtime, &dso->file);
	dso->cfi.runtime = &dso->runtime;
	fill(&dso->functions, dso, false);
	if (eh_frame_is_within_limit(dso))
		dso->cfi.tables[0] = dwarf_getcfi_elf(dso->file.elf);
	const struct elf_file *fullest = dso->debug.elf ? &dso->debug : &dso->file;

	if (has_dwarf(fullest) || elf_file_section(fullest, ".debug_frame"))
		load_dwarf(dso, fullest, dso_path, dwarf_budget);
	if ((dso->lines || dso->runtime.table) && root_fd != HOST_ROOT)
		dso->root_fd = fd_limit_admit(fcntl(root_fd, F_DUPFD_CLOEXEC, 0));
	if (has_dwarf(fullest))
		return;
	if (*dso->runtime.remark.message)
		dso->remark = dso->runtime.remark;
	else if (dso->runtime.table)
		error_set(&dso->remark, "its Go table does not cover this code, such as C; build it without -s and -w");
	else if (elf_file_section(fullest, ".symtab") || dso->mini.elf)
		error_set(&dso->remark, "it has no line information; build it with -g, or install its debug package");
	else
		error_set(&dso->remark, "it is stripped of its own names; install its debug package (-dbgsym, "
		                        "-debuginfo), or do not strip it");
}

uid_t dso_debuginfo_owner(const struct dso *dso)
{
	struct stat debug;

	return dso->status.st_uid == 0 && dso->debug.elf && fstat(dso->debug.fd, &debug) == 0 ? debug.st_uid
	                                                                                      : dso->status.st_uid;
}

bool dso_find_function(struct dso *dso, uint64_t address, struct elf_symbol *function)
{
	const struct elf_symbol *found = symtab_find(&dso->functions, address);

	if (found) {
		*function = *found;
		return true;
	}
	if (!dso->has_fdes && dso->file.elf)
		eh_frame_list(&dso->file, &dso->fdes);
	dso->has_fdes = true;
	found = symtab_find(&dso->fdes, address);
	if (!found)
		return false;
	const struct elf_symbol *label = symtab_at(&dso->functions, found->address);

	*function = *found;
	if (label && label->size == 0)
		function->name = label->name;
	return true;
}

size_t dso_find_lines(struct dso *dso, uint64_t address, struct source_location locations[MAX_INLINE_DEPTH])
{
	size_t count = runtime_binary_find_lines(&dso->runtime, address, locations);

	return count ? count : line_table_find(dso->lines, address, locations);
}

const struct elf_symbol *dso_find_variable(struct dso *dso, uint64_t address)
{
	if (!dso->has_variables)
		fill(&dso->variables, dso, true);
	dso->has_variables = true;
	return symtab_find(&dso->variables, address);
}
