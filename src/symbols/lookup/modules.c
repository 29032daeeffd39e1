#include "src/symbols/lookup/modules.h"

#include <stdio.h>
#include <string.h>

#include "src/base/alloc.h"
#include "src/base/name_match.h"
#include "src/base/text.h"
#include "src/symbols/lookup/linkage.h"

/* The last two are Go's, which makes its own system calls. */
#define STARTERS                                                                                                       \
	"execl", "execle", "execlp", "execv", "execve", "execveat", "execvp", "execvpe", "fexecve", "popen",           \
		"posix_spawn", "posix_spawnp", "system", "wordexp", "syscall.forkExec", "syscall.Exec"

static const char *const starters[] = { STARTERS, NULL };
static const char *const starters_and_loaders[] = { STARTERS, "dlopen", "dlmopen", NULL };

/* A library has a name for the dynamic linker. The C library has a linker too, since it can be run. */
static bool has_soname(const struct dso *dso)
{
	struct vector names = { 0 };

	linkage_list_strings(&dso->file, DT_SONAME, &names);
	bool has_one = names.count;

	vector_free(&names);
	return has_one;
}

void modules_find_program(struct maps *maps)
{
	struct stat executable = { 0 };
	struct vector dsos = { 0 };
	char link[64];

	snprintf(link, sizeof link, "/proc/%d/exe", maps->tid);
	stat(link, &executable);
	maps->program_inode = executable.st_ino;
	modules_list(maps, "", 0, &dsos);
	const struct dso *first = modules_program(maps, &dsos);

	if (first && has_soname(first) && !linkage_has_segment(&first->file, PT_INTERP))
		VECTOR_EACH (const struct dso, dso, &dsos)
			if (linkage_has_segment(&dso->file, PT_INTERP) && !has_soname(dso))
				maps->program_inode = dso->status.st_ino;
	vector_free(&dsos);
}

void modules_list(struct maps *maps, const char *typed, size_t length, struct vector *dsos)
{
	VECTOR_EACH (struct mapping, mapping, &maps->mappings) {
		const char *name = *typed == '/' ? mapping->path : basename(mapping->path);

		if (mapping->kind != MAPPING_FILE || !mapping->mmap.executable ||
		    (length && !name_match_is_module(name, typed, length)))
			continue;
		struct dso *dso = maps_resolve_code(maps, mapping, mapping->mmap.start).dso;

		if (dso) {
			vector_remove(dsos, dso);
			(dso->status.st_ino == maps->program_inode ? vector_unshift : vector_push)(dsos, dso);
		}
	}
}

struct dso *modules_program(const struct maps *maps, const struct vector *dsos)
{
	struct dso *first = dsos->count ? dsos->items[0] : NULL;

	return first && first->status.st_ino == maps->program_inode ? first : NULL;
}

bool modules_locate(const struct maps *maps, const struct dso *dso, uint64_t address, uint64_t *in_process,
                    uint64_t *in_file)
{
	const GElf_Phdr *segment = elf_file_segment_at(&dso->file, address);

	*in_file = segment ? address - segment->p_vaddr + segment->p_offset : 0;
	VECTOR_EACH (const struct mapping, mapping, &maps->mappings) {
		const struct mmap_info *mmap = &mapping->mmap;

		*in_process = *in_file - mmap->offset + mmap->start;
		if (segment && mapping->dso == dso && mmap->executable && *in_process >= mmap->start &&
		    *in_process < mmap->end)
			return true;
	}
	return false;
}

bool modules_bias(const struct maps *maps, const struct dso *dso, uint64_t *bias)
{
	for (size_t i = 0; i < dso->file.segments.count; i++) {
		const GElf_Phdr *segment = &dso->file.segments.items[i];

		if ((segment->p_flags & PF_X) && modules_locate(maps, dso, segment->p_vaddr, bias, &(uint64_t){ 0 })) {
			*bias -= segment->p_vaddr;
			return true;
		}
	}
	return false;
}

/* A program may have the functions itself, if it is static or written in Go. */
static bool may_call_any(const struct dso *dso, bool is_program, const char *const *names)
{
	struct symtab all = { 0 };
	bool may_call = !elf_file_section(&dso->file, ".text") || linkage_imports_any(&dso->file, names);

	if (may_call || !is_program)
		return may_call;
	dso_list_symbols(dso, false, &all);
	may_call = !all.symbols.count && !linkage_has_segment(&dso->file, PT_INTERP);
	may_call |= elf_file_section(&dso->file, ".go.buildinfo") && !dso->runtime.table;
	for (size_t i = 0; i < all.symbols.count; i++)
		for (const char *const *name = names; *name; name++)
			may_call |= strcmp(all.symbols.items[i].name, *name) == 0;
	symtab_free(&all);
	return may_call;
}

bool modules_program_may_start_others(struct maps *maps)
{
	struct vector dsos = { 0 };

	modules_list(maps, "", 0, &dsos);
	const struct dso *program = modules_program(maps, &dsos);

	vector_free(&dsos);
	return !program || may_call_any(program, true, starters);
}

/* Whether a library that the dsos need is not among them. */
static bool lacks_library(const struct vector *dsos)
{
	struct vector needed = { 0 };
	struct vector present = { 0 };
	bool lacks = false;

	VECTOR_EACH (const struct dso, dso, dsos) {
		linkage_list_strings(&dso->file, DT_NEEDED, &needed);
		linkage_list_strings(&dso->file, DT_SONAME, &present);
		vector_push(&present, basename(dso->path));
	}
	VECTOR_EACH (const char, name, &needed)
		lacks = lacks || !text_is_listed(&present, basename(name));
	vector_free(&needed);
	vector_free(&present);
	return lacks;
}

bool modules_may_gain_code(struct maps *maps)
{
	struct vector dsos = { 0 };

	modules_list(maps, "", 0, &dsos);
	const struct dso *program = modules_program(maps, &dsos);
	bool may_gain = !program || lacks_library(&dsos);

	VECTOR_EACH (const struct dso, dso, &dsos)
		may_gain = may_gain || may_call_any(dso, dso == program, starters_and_loaders);
	vector_free(&dsos);
	return may_gain;
}

const char *modules_language(const struct maps *maps)
{
	static const char *const languages[][2] = {
		{ "python", "Python" },  { "libpython", "Python" },      { "libjvm.so", "Java" },
		{ "libjli.so", "Java" }, { "libnode.so", "JavaScript" },
	};

	VECTOR_EACH (const struct mapping, mapping, &maps->mappings) {
		const char *name = mapping->mmap.executable ? basename(mapping->path) : "";

		if (strcmp(name, "node") == 0)
			return "JavaScript";
		for (size_t i = 0; i < COUNT_OF(languages); i++)
			if (text_after(name, languages[i][0]))
				return languages[i][1];
	}
	return NULL;
}
