#include "src/profile/analysis/local_annotation.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "src/base/alloc.h"
#include "src/base/u64.h"
#include "src/profile/analysis/annotate.h"
#include "src/symbols/code/disassembly.h"
#include "src/symbols/code/source_text.h"
#include "src/symbols/dso_cache.h"
#include "src/symbols/safe_file.h"

#define NOT_RECORDED "the recording has no text for this function"
#define KEEP_IT "annotate it during the run to keep that"

enum {
	/* Without instructions, a function's lines are found by trying each of this many bytes. */
	MAX_TRIED_BYTES = 64 << 10
};

static bool open_if_fits(struct dso *dso, const char *path, const struct build_id *id, struct error *why)
{
	int fd = safe_file_open(HOST_ROOT, path, MAX_ELF_BYTES, &dso->status);

	if (fd < 0 && errno == EACCES)
		return error_set(why, "%s may not be read", path);
	if (fd < 0)
		return error_set(why, errno == ENOENT ? "%s is not here" : "%s is no ordinary file", path);
	if (!elf_file_open(&dso->file, fd))
		return error_set(why, "%s is no ELF file", path);
	struct build_id found = debuginfo_build_id(&dso->file);

	if (build_id_equals(&found, id))
		return true;
	elf_file_close(&dso->file);
	return error_set(why, "%s is another build", path);
}

/* Opens the binary where it was or in the current folder, or else its debug file. `why` tells of the first place. */
static bool open_module(struct dso *dso, const struct profile_module *module, struct error *why)
{
	struct build_id id = build_id_parse(module->build_id);
	char *folder = get_current_dir_name();
	char *copy = alloc_format("%s/%s", folder ? folder : ".", basename(module->path));
	bool is_in_place = open_if_fits(dso, module->path, &id, why);
	bool is_open = is_in_place || open_if_fits(dso, copy, &id, &(struct error){ 0 }) ||
	               (debuginfo_open_by_id(&id, &dso->file) && fstat(dso->file.fd, &dso->status) == 0);

	dso->path = alloc_string(is_in_place ? module->path : dso->file.path ? dso->file.path : copy);
	free(copy);
	free(folder);
	return is_open;
}

/* A debug file has the binary's segments, but not their bytes. */
static bool has_instructions(const struct dso *dso)
{
	size_t sections = 0;

	return elf_file_section(&dso->file, ".text") ||
	       (elf_getshdrnum(dso->file.elf, &sections) == 0 && sections == 0);
}

static void want_lines_at(struct dso *dso, uint64_t address, struct annotation *annotation, struct wanted_lines *wanted)
{
	struct source_location locations[MAX_INLINE_DEPTH];

	/* The function's own file must come first. */
	for (size_t i = dso_find_lines(dso, address, locations); i-- > 0;)
		source_text_want(wanted, line_table_path(&locations[i], annotation->names), locations[i].line);
}

static void read_source(struct dso *dso, const struct elf_symbol *function, struct annotation *annotation)
{
	struct wanted_lines wanted = { .only_public = true };

	for (size_t i = 0; i < annotation->instructions.count; i++)
		want_lines_at(dso, annotation->instructions.items[i].address, annotation, &wanted);
	for (uint64_t at = 0; !annotation->instructions.count && at < min_u64(function->size, MAX_TRIED_BYTES); at++)
		want_lines_at(dso, function->address + at, annotation, &wanted);
	source_text_read(&wanted, dso, annotation);
	free(wanted.lines.items);
}

static bool has_sampled_lines(const struct profile *profile, uint32_t symbol)
{
	for (size_t i = 1; i < profile->frames.count; i++)
		if (profile->frames.items[i].symbol == symbol && profile->frames.items[i].file)
			return true;
	return false;
}

/* `lack` says why the binary is not where it was. */
static void read_function(struct dso *dso, const struct profile *profile, struct annotation *annotation,
                          const struct error *lack)
{
	struct symtab starts = { 0 };
	uint64_t address = annotate_list_starts(profile, annotation->symbol, &starts);
	struct error remark = { 0 };
	struct elf_symbol function;
	bool is_function = address && dso_find_function(dso, address, &function);

	if (!is_function)
		error_set(&remark, "it is no single function; choose another row");
	else if (!has_instructions(dso))
		error_set(&remark,
		          "%s, so this is from its debug file, without instructions; put that build there for them",
		          lack->message);
	else if (!disassembly_annotate(dso, &function, &starts, annotation))
		remark = annotation->remark;
	/* Lines that the run did not know would all seem to have no samples. */
	if (is_function && has_sampled_lines(profile, annotation->symbol))
		read_source(dso, &function, annotation);
	else if (!*remark.message && dso->lines)
		error_set(&remark, "the run had no lines for it; record again with its debug information in place");
	if (!*remark.message && annotation->lines.count == 0)
		remark = dso->remark;
	if (!*annotation->remark.message)
		annotation->remark = remark;
	symtab_free(&starts);
}

static void read_local_files(const struct profile *profile, const struct profile_module *module,
                             struct annotation *annotation)
{
	struct dso_loading loading = dso_cache_create().loading;
	struct dso *dso = alloc_copy(&(struct dso){ .root_fd = HOST_ROOT }, sizeof *dso);
	struct error lack = { 0 };

	if (open_module(dso, module, &lack)) {
		dso_load(dso, HOST_ROOT, &loading);
		read_function(dso, profile, annotation, &lack);
	} else {
		error_set(&annotation->remark,
		          "%s, and " NOT_RECORDED "; annotate it during the run, or put the build with id %s there or "
		          "in the current folder, or install its debug package",
		          lack.message, module->build_id);
	}
	dso_free(dso);
}

struct annotation *local_annotation_make(const struct profile *profile, uint32_t symbol)
{
	const struct profile_module *module = &profile->modules.items[profile->symbols.items[symbol].module];
	struct annotation *annotation = annotation_create(profile, symbol);
	bool has_file = module->path && *module->path == '/';

	if (has_file && build_id_parse(module->build_id).length)
		read_local_files(profile, module, annotation);
	else if (has_file)
		error_set(&annotation->remark,
		          NOT_RECORDED ", and %s had no build id to know it by; link it with --build-id, or " KEEP_IT,
		          module->path);
	else if (module->name && strcmp(module->name, KERNEL_NAME) == 0)
		error_set(&annotation->remark, "%s", module->remark);
	else
		error_set(&annotation->remark, NOT_RECORDED "; " KEEP_IT);
	annotation_add_sampled_lines(annotation, profile);
	return annotation;
}

static unsigned parts_of(const struct annotation *annotation)
{
	return (unsigned)annotation_has_source(annotation) << 1 | (annotation->instructions.count > 0);
}

struct annotation *local_annotation_complete(struct annotation *recorded, const struct profile *profile)
{
	struct annotation *local = annotation_has_source(recorded) && recorded->instructions.count
	                                   ? NULL
	                                   : local_annotation_make(profile, recorded->symbol);
	bool is_better = local && parts_of(local) > parts_of(recorded);

	annotation_release(is_better ? recorded : local);
	if (!is_better && recorded->lines.count)
		annotation_add_sampled_lines(recorded, profile);
	return is_better ? local : recorded;
}
