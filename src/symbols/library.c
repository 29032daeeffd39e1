#include "src/symbols/library.h"

#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <unistd.h>

#include "src/base/alloc.h"
#include "src/symbols/file.h"

#define DELETED " (deleted)"
#define VDSO "[vdso]"
#define DWARF_BUDGET (UINT64_C(512) << 20)

enum {
	MOST_MODULES = 4096
};

struct library library_create(void)
{
	return (struct library){ .dwarf_budget = DWARF_BUDGET };
}

void library_free(struct library *library)
{
	VECTOR_EACH (struct module, module, &library->modules)
		module_free(module);
	vector_free(&library->modules);
}

void library_make_room(struct library *library)
{
	if (library->modules.count < MOST_MODULES / 8 && library->dwarf_budget > DWARF_BUDGET / 8 * 7)
		return;
	library_free(library);
	*library = library_create();
}

bool library_is_crowded(const struct library *library)
{
	return library->modules.count >= MOST_MODULES / 2;
}

static struct module *add_module(struct library *library, const char *path)
{
	struct module *module = alloc_zeroed(1, sizeof *module);

	vector_push(&library->modules, module);
	module->id = (uint32_t)library->modules.count;
	module->path = alloc_string(path);
	module->root_fd = OUR_ROOT;
	return module;
}

static struct module *find_fileless(const struct library *library, const char *name)
{
	VECTOR_EACH (struct module, module, &library->modules)
		if (!module->status.st_ino && strcmp(module->path, name) == 0)
			return module;
	return NULL;
}

struct module *library_stand_in(struct library *library, const char *name, const char *remark)
{
	struct module *module = find_fileless(library, name);

	if (!module) {
		module = add_module(library, name);
		error_set(&module->remark, "%s", remark);
	}
	return module;
}

struct module *library_vdso(struct library *library)
{
	const Elf64_Ehdr *header = (const void *)getauxval(AT_SYSINFO_EHDR); /* NOLINT(performance-no-int-to-ptr) */
	struct module *module = library_stand_in(library, VDSO, "");

	if (!module->binary.elf && header && header->e_ident[EI_CLASS] == ELFCLASS64) {
		size_t size = header->e_shoff + (size_t)header->e_shnum * header->e_shentsize;

		binary_open_image(&module->binary, alloc_copy(header, size), size);
		module_load(module, OUR_ROOT, &library->dwarf_budget);
		error_set(&module->remark, "it is the kernel's code for clocks, which names only its entry points; "
		                           "install the kernel's debug package for the rest");
	}
	return module;
}

/* An id of an inode can be used again, and a file be written over, so it must also be older than the mapping. */
static bool is_the_mapped_one(const struct mapped_file *file, const struct stat *status, bool checks_device)
{
	double written_at = (double)clock_from_timespec(status->st_mtim) / NS_PER_SECOND;

	return status->st_ino == file->mapped.inode && (!checks_device || status->st_dev == file->mapped.device) &&
	       (written_at <= file->seen_at || written_at > clock_unix_seconds());
}

/* By its path, in the process's root and in ours; then through the links that reach even a deleted file. */
static int open_mapped(const struct mapped_file *file, const char *path, struct stat *status, int *first_failure)
{
	char map_link[96];
	char program_link[32];

	snprintf(map_link, sizeof map_link, "/proc/%d/map_files/%" PRIx64 "-%" PRIx64, file->tid, file->mapped.start,
	         file->mapped.end);
	snprintf(program_link, sizeof program_link, "/proc/%d/exe", file->tid);
	const char *paths[] = { path, path, map_link, program_link };

	for (size_t i = 0; i < COUNT_OF(paths); i++) {
		int fd = file_open(i == 0 ? file->root_fd : OUR_ROOT, paths[i], LARGEST_BINARY, status);

		if (i == 0)
			*first_failure = fd < 0 ? errno : ENOENT;
		/* On overlays and btrfs the device differs from the one in the maps. */
		if (fd >= 0 && is_the_mapped_one(file, status, i == 1))
			return fd;
		if (fd >= 0)
			close(fd);
	}
	return -1;
}

static bool is_same_file(const struct stat *a, const struct stat *b)
{
	return a->st_dev == b->st_dev && a->st_ino == b->st_ino && a->st_size == b->st_size &&
	       clock_from_timespec(a->st_mtim) == clock_from_timespec(b->st_mtim);
}

static struct module *overflow(struct library *library)
{
	return library_stand_in(library, "[other modules]",
	                        "too many files have been seen to read them all; sample fewer processes");
}

static struct module *adopt(struct library *library, int fd, const char *path, const struct stat *status)
{
	struct module *module = NULL;

	VECTOR_EACH (struct module, known, &library->modules)
		if (is_same_file(&known->status, status))
			module = known;
	if (module || library->modules.count >= MOST_MODULES) {
		close(fd);
		return module ? module : overflow(library);
	}
	module = add_module(library, path);
	module->status = *status;
	if (!binary_open(&module->binary, fd))
		error_set(&module->remark,
		          "it is no ELF file, is damaged, or has over 256M of symbols; build or install it again");
	return module;
}

struct module *library_find(struct library *library, const struct mapped_file *file)
{
	size_t length = strlen(file->path);
	bool is_deleted = length > strlen(DELETED) && strcmp(file->path + length - strlen(DELETED), DELETED) == 0;
	char path[PATH_MAX];
	struct stat status;
	struct error why;
	int failure = 0;

	snprintf(path, sizeof path, "%.*s", (int)(length - (is_deleted ? strlen(DELETED) : 0)), file->path);
	int fd = open_mapped(file, path, &status, &failure);

	if (fd >= 0)
		return adopt(library, fd, path, &status);
	if (failure == ENOENT || failure == ENODEV)
		error_set(&why, "it was deleted or replaced after it was loaded; restart the program, or sample as "
		                "root while it runs");
	else
		file_explain(path, failure, LARGEST_BINARY, &why);
	return library->modules.count < MOST_MODULES ? library_stand_in(library, path, why.message) : overflow(library);
}
