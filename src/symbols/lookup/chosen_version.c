#include "src/symbols/lookup/chosen_version.h"

#include <dlfcn.h>
#include <errno.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <unistd.h>

#include "src/os/procfs.h"
#include "src/os/ptrace.h"
#include "src/symbols/lookup/linkage.h"
#include "src/symbols/lookup/modules.h"

enum {
	MAX_ENVIRONMENT_BYTES = 4 << 20
};

struct version_search {
	struct maps *maps;
	struct dso *dso;
	const struct elf_symbol *resolver;
	char name[NAME_SIZE]; /* The resolver's, without a version. */
	int memory_fd;
	bool binds_at_once; /* The process has LD_BIND_NOW. */
	bool awaits_slot; /* A slot that the process fills while it starts is still empty. */
	bool is_in_vdso;
	struct chosen_version *chosen;
};

/* The value that a variable had when the process started, for the caller to free; or NULL. */
static char *read_variable(pid_t tid, const char *prefix)
{
	int fd = procfs_open("%d/environ", tid);
	FILE *file = fd < 0 ? NULL : fdopen(fd, "r");
	char *line = NULL;
	size_t size = 0;
	bool is_found = false;

	while (file && !is_found && ftell(file) < MAX_ENVIRONMENT_BYTES && getdelim(&line, &size, '\0', file) > 0)
		is_found = strncmp(line, prefix, strlen(prefix)) == 0 && line[strlen(prefix)];
	if (file)
		fclose(file);
	if (is_found)
		return memmove(line, line + strlen(prefix), strlen(line) - strlen(prefix) + 1);
	free(line);
	return NULL;
}

/* The address in a slot of the process; 0 if it cannot be read, or still leads to the dynamic linker. */
static uint64_t read_slot(const struct version_search *search, const struct dso *owner, const struct linkage_slot *slot)
{
	uint64_t bias = 0;
	uint64_t in_file = 0;
	uint64_t value = 0;

	if (!modules_bias(search->maps, owner, &bias) ||
	    pread(search->memory_fd, &value, sizeof value, (off_t)(slot->address + bias)) != sizeof value)
		return 0;
	elf_file_read(&owner->file, slot->address, &in_file, sizeof in_file);
	return value == in_file || value == in_file + bias ? 0 : value;
}

static void find_twin(struct version_search *search, const struct linkage_slots *slots, uint64_t value)
{
	for (size_t i = 0; i < slots->all.count && !search->chosen->twin; i++) {
		const struct linkage_slot *slot = &slots->all.items[i];
		const struct elf_symbol *other = slot->symbol || slot->resolver == search->resolver->address
		                                         ? NULL
		                                         : symtab_at(&search->dso->functions, slot->resolver);

		if (other && read_slot(search, search->dso, slot) == value)
			search->chosen->twin = other->name;
	}
}

/* A slot that goes by the function's name may have been bound to another function of that name. */
static bool take_value(struct version_search *search, const struct linkage_slot *slot, uint64_t value)
{
	struct mapping *mapping = maps_find(search->maps, value);
	struct dso_address code = mapping && mapping->mmap.executable ? maps_resolve_code(search->maps, mapping, value)
	                                                              : (struct dso_address){ 0 };
	const struct elf_symbol *there = code.has_address ? symtab_at(&code.dso->functions, code.address) : NULL;

	search->is_in_vdso |= mapping && mapping->kind == MAPPING_VDSO;
	if (!code.has_address || search->is_in_vdso ||
	    (slot->symbol && (code.dso != search->dso || (there && strcmp(there->name, search->name) == 0))))
		return false;
	search->chosen->dso = code.dso;
	search->chosen->address = code.address;
	return true;
}

static bool search_slots(struct version_search *search, const struct dso *owner)
{
	struct linkage_slots slots = linkage_list_slots(&owner->file);
	bool is_found = false;

	for (size_t i = 0; i < slots.all.count && !is_found; i++) {
		const struct linkage_slot *slot = &slots.all.items[i];

		if (slot->symbol ? search->resolver->is_local || strcmp(slot->symbol, search->name) != 0
		                 : owner != search->dso || slot->resolver != search->resolver->address)
			continue;
		uint64_t value = read_slot(search, owner, slot);

		search->awaits_slot |= !value && (!slot->is_lazy || search->binds_at_once);
		is_found = value && take_value(search, slot, value);
		if (is_found && owner == search->dso)
			find_twin(search, &slots, value);
	}
	free(slots.all.items);
	return is_found;
}

static bool has_our_tunables(pid_t tid)
{
	char *theirs = read_variable(tid, "GLIBC_TUNABLES=");
	char *ours = read_variable(getpid(), "GLIBC_TUNABLES=");
	bool is_same = theirs && ours ? strcmp(theirs, ours) == 0 : theirs == ours;

	free(theirs);
	free(ours);
	return is_same;
}

/*
 * The GNU C library chooses by the CPU and by its tunables alone. So if pfmtop has loaded the very same file, it has
 * chosen as the process has or will. That serves for a function such as sin, which is bound only at its first call.
 */
static bool ask_own_library(struct version_search *search)
{
	const char *file = basename(search->dso->path);
	const char *version = linkage_version(&search->dso->file, search->name, search->resolver->address);
	bool is_of_glibc = strcmp(file, "libc.so.6") == 0 || strcmp(file, "libm.so.6") == 0;
	void *library = is_of_glibc && version ? dlopen(file, RTLD_LAZY | RTLD_NOLOAD) : NULL;
	const struct link_map *own = NULL;
	struct stat status;

	if (!library)
		return false;
	bool is_same = dlinfo(library, RTLD_DI_LINKMAP, &own) == 0 && stat(own->l_name, &status) == 0 &&
	               status.st_dev == search->dso->status.st_dev && status.st_ino == search->dso->status.st_ino &&
	               has_our_tunables(search->maps->tid);
	const void *code = is_same ? dlvsym(library, search->name, version) : NULL;
	Dl_info place = { 0 };

	search->is_in_vdso |= code && dladdr(code, &place) && (uintptr_t)place.dli_fbase == getauxval(AT_SYSINFO_EHDR);
	search->chosen->dso = search->dso;
	search->chosen->address = code ? (uintptr_t)code - own->l_addr : 0;
	dlclose(library);
	return code && elf_file_segment_at(&search->dso->file, search->chosen->address);
}

/* The process's start ends with making its tables read-only, by which ptrace can tell that they are filled. */
static bool has_relro(const struct vector *dsos)
{
	VECTOR_EACH (const struct dso, dso, dsos)
		if (linkage_has_segment(&dso->file, PT_GNU_RELRO))
			return true;
	return false;
}

static bool explain(const struct version_search *search, int error_number, struct error *why)
{
	if (search->is_in_vdso)
		return error_set(why, "the process has chosen the kernel's version of it, in the vDSO, which cannot be "
		                      "probed; measure its caller");
	if (search->memory_fd < 0)
		return ptrace_explain_refusal(error_number, why) ||
		       error_prefix(why, "it has several versions, and the process's choice cannot be read");
	return error_set(why,
	                 "it has several versions, and the process chooses one only when it first calls it; attach "
	                 "after that, start the program with LD_BIND_NOW=1, or name a version");
}

bool chosen_version_find(struct maps *maps, struct dso *dso, const struct elf_symbol *resolver,
                         struct chosen_version *chosen, struct error *why)
{
	struct version_search search = { maps, dso, resolver, .memory_fd = procfs_open("%d/mem", maps->tid),
		                         .chosen = chosen };
	int error_number = errno;
	char *bind_now = read_variable(maps->tid, "LD_BIND_NOW=");
	struct vector dsos = { 0 };

	*chosen = (struct chosen_version){ 0 };
	snprintf(search.name, sizeof search.name, "%.*s", (int)strcspn(resolver->name, "@"), resolver->name);
	search.binds_at_once = bind_now;
	modules_list(maps, "", 0, &dsos);
	bool is_found = search.memory_fd >= 0 && search_slots(&search, dso);

	VECTOR_EACH (const struct dso, other, &dsos)
		is_found = is_found || (search.memory_fd >= 0 && other != dso && search_slots(&search, other));
	chosen->is_pending = !is_found && !search.is_in_vdso && search.awaits_slot && has_relro(&dsos);
	is_found = is_found || (!chosen->is_pending && ask_own_library(&search)) || explain(&search, error_number, why);
	if (search.memory_fd >= 0)
		close(search.memory_fd);
	vector_free(&dsos);
	free(bind_now);
	return is_found;
}
