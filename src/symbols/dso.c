#include "src/symbols/dso.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "src/base/u64.h"
#include "src/os/fd_limit.h"
#include "src/symbols/safe_file.h"
#include "src/symbols/unwind/eh_frame.h"

enum {
	/* More DWARF than this would hold up the samples for over a tenth of a second. */
	BACKGROUND_BYTES = 32 << 20,
	NOBODY = 65534,
};

static void end_fetch(struct dso *dso)
{
	if (dso->fetch)
		background_job_end(&dso->fetch->job);
	free(dso->fetch);
	dso->fetch = NULL;
}

void dso_free(struct dso *dso)
{
	end_fetch(dso);
	cfi_free(&dso->cfi);
	dwarf_cfi_end(dso->cfi.tables[0]);
	line_table_close(dso->lines);
	runtime_binary_close(&dso->runtime);
	dso_dwarf_free(dso->dwarf);
	dwarf_image_close(&dso->debug_frame_image);
	debug_sections_free(&dso->debug_frame);
	plt_free(&dso->plt);
	symtab_free(&dso->functions);
	symtab_free(&dso->variables);
	symtab_free(&dso->fdes);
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

static const struct elf_file *fullest_file(const struct dso *dso)
{
	return dso->debug.elf ? &dso->debug : &dso->file;
}

static void describe_lack(struct dso *dso)
{
	const struct elf_file *fullest = fullest_file(dso);
	const char *or_fetch = dso->missing.length ? "use --debuginfod, " : "";

	if (*dso->runtime.remark.message)
		dso->remark = dso->runtime.remark;
	else if (dso->runtime.table)
		error_set(&dso->remark, "its Go table does not cover this code, such as C; build it without -s and -w");
	else if (elf_file_section(fullest, ".symtab") || dso->mini.elf)
		error_set(&dso->remark, "it has no line information; build it with -g, %sor install its debug package",
		          or_fetch);
	else
		error_set(
			&dso->remark,
			"it is stripped of its own names; install its debug package (-dbgsym, -debuginfo), %sor do not "
			"strip it",
			or_fetch);
}

/* The unwind rules are read apart from the other DWARF, since the very first sample needs them. */
static void load_debug_frame(struct dso *dso, const struct elf_file *binary, struct dso_loading *loading)
{
	struct debug_sections *frame = &dso->debug_frame;

	if (dso->cfi.tables[1])
		return;
	dwarf_image_close(&dso->debug_frame_image);
	debug_sections_free(frame);
	debug_sections_list(frame, binary, SECTIONS_OF_FRAMES, false);
	if (!frame->total_bytes || frame->total_bytes > min_u64(loading->dwarf_budget, MAX_ELF_TABLE_BYTES))
		return;
	loading->dwarf_budget -= frame->total_bytes;
	if (debug_sections_read(frame, SECTIONS_OF_FRAMES, NULL, &(struct error){ 0 }) &&
	    dwarf_image_open(&dso->debug_frame_image, &frame->header, frame->sections))
		dso->cfi.tables[1] = dwarf_getcfi(dso->debug_frame_image.dwarf);
	key_map_free(&dso->cfi.by_address); /* After a download, addresses that had no rules may have some. */
}

static void open_lines(struct dso *dso)
{
	*dso->remark.message = '\0';
	Dwarf *dwarf = dso_dwarf_open(dso->dwarf);

	if (dwarf) {
		dso->lines = line_table_open(dwarf, &dso->dwarf->split_units);
		return;
	}
	*dso->dwarf->split_units.budget += dso->dwarf->total_bytes;
	dso_dwarf_free(dso->dwarf);
	dso->dwarf = NULL;
}

static void load_dwarf(struct dso *dso, struct dso_loading *loading)
{
	struct dwarf_origin origin = {
		fullest_file(dso), { dso->root_fd, dso->path }, &loading->dwarf_budget, &dso->remark
	};

	dso->missing = (struct build_id){ 0 };
	load_debug_frame(dso, &dso->file, loading);
	load_debug_frame(dso, &dso->debug, loading);
	if (!has_dwarf(origin.file)) {
		if (!dso->debug.elf && !dso->file.image)
			dso->missing = debuginfo_build_id(&dso->file);
		describe_lack(dso);
		return;
	}
	dso->dwarf = dso_dwarf_find(&origin, &dso->missing);
	dso->is_reading = dso->dwarf && loading->reads_in_background && dso->dwarf->total_bytes > BACKGROUND_BYTES;
	if (dso->is_reading) {
		error_set(&dso->remark,
		          "its %" PRIu64 "M of debug information are still being read; wait for its lines",
		          dso->dwarf->total_bytes >> 20);
		background_job_start(&dso->dwarf->reading, dso_dwarf_read);
	} else if (dso->dwarf) {
		dso_dwarf_read(&dso->dwarf->reading);
		open_lines(dso);
	}
}

void dso_finish_reading(struct dso *dso)
{
	open_lines(dso);
	dso->is_reading = false;
	dso->has_news = true;
}

/* libdw loads .eh_frame whole, and without section headers the rest of the file with it. */
static bool eh_frame_is_within_limit(const struct dso *dso)
{
	return (uint64_t)dso->status.st_size <= MAX_ELF_TABLE_BYTES || elf_file_section_data(&dso->file, ".eh_frame");
}

/* A root is kept only for a dso that has source files to be found, since it takes a descriptor and holds a mount. */
static void keep_root(struct dso *dso, int root_fd)
{
	if (root_fd == HOST_ROOT || dso->root_fd != HOST_ROOT)
		return;
	if (has_dwarf(fullest_file(dso)) || dso->runtime.table)
		dso->root_fd = fd_limit_admit(fcntl(root_fd, F_DUPFD_CLOEXEC, 0));
	dso->has_lost_root = dso->root_fd == HOST_ROOT;
}

void dso_load(struct dso *dso, int root_fd, struct dso_loading *loading)
{
	struct dso_path dso_path = { dso->root_fd == HOST_ROOT ? root_fd : dso->root_fd, dso->path };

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
	keep_root(dso, root_fd);
	load_dwarf(dso, loading);
}

bool dso_wants_fetch(const struct dso *dso)
{
	return dso->missing.length && !dso->fetch && !dso->has_failed_fetch;
}

void dso_start_fetch(struct dso *dso)
{
	dso->fetch = debuginfod_start(&dso->missing);
	error_set(&dso->remark, "its debug file is still being fetched; wait for its names and lines");
}

bool dso_finish_fetch(struct dso *dso, struct dso_loading *loading)
{
	struct error failure = dso->fetch->failure;
	struct build_id fetched = dso->missing;

	end_fetch(dso);
	dso->has_news = true;
	if (!*failure.message && !has_dwarf(fullest_file(dso)) &&
	    debuginfo_open_debug(&dso->file, (struct dso_path){ dso->root_fd, dso->path }, &dso->debug)) {
		dso->functions.symbols.count = dso->variables.symbols.count = 0;
		dso->has_variables = false;
		fill(&dso->functions, dso, false);
	}
	load_dwarf(dso, loading);
	dso->has_failed_fetch = build_id_equals(&dso->missing, &fetched);
	if (!dso->has_failed_fetch)
		return true;
	if (!*failure.message)
		error_set(&failure, "the file that the server has sent is damaged or of another build; delete it from "
		                    "debuginfod's cache, and install the debug package");
	error_set(&dso->remark, "%.*s, and %s", (int)strcspn(dso->remark.message, ",;"), dso->remark.message,
	          failure.message);
	return false;
}

uid_t dso_debuginfo_owner(const struct dso *dso)
{
	struct stat debug;

	/* A container's root user must not get to choose among the host's files. */
	if (dso->has_lost_root)
		return NOBODY;
	return dso->status.st_uid == 0 && dso->debug.elf && fstat(dso->debug.fd, &debug) == 0 ? debug.st_uid
	                                                                                      : dso->status.st_uid;
}

static const struct elf_symbol *find_stub(struct dso *dso, uint64_t address)
{
	if (!dso->has_plt && dso->file.elf)
		plt_read(&dso->plt, &dso->file, &dso->functions);
	dso->has_plt = true;
	return symtab_find(&dso->plt.stubs, address);
}

bool dso_is_in_stub(struct dso *dso, uint64_t address)
{
	const struct elf_symbol *stub = find_stub(dso, address);

	return stub && strcmp(stub->name, PLT_REST_NAME) != 0;
}

bool dso_find_unit(const struct dso *dso, uint64_t address, Dwarf_Die *unit)
{
	if (dso->lines)
		dso_dwarf_read_locations(dso->dwarf);
	return line_table_unit_at(dso->lines, address, unit);
}

bool dso_find_function(struct dso *dso, uint64_t address, struct elf_symbol *function)
{
	const struct elf_symbol *found = symtab_find(&dso->functions, address);

	if (found || (found = find_stub(dso, address))) {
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
