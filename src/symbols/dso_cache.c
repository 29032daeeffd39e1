#include "src/symbols/dso_cache.h"

#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <unistd.h>

#include "src/base/alloc.h"
#include "src/symbols/safe_file.h"

#define DELETED " (deleted)"
#define VDSO "[vdso]"
#define DWARF_BUDGET (UINT64_C(512) << 20)

enum {
	MOST_MODULES = 4096
};

struct dso_cache dso_cache_create(void)
{
	return (struct dso_cache){ .dwarf_budget = DWARF_BUDGET };
}

void dso_cache_free(struct dso_cache *library)
{
	VECTOR_EACH (struct dso, module, &library->modules)
		dso_free(module);
	vector_free(&library->modules);
}

void dso_cache_make_room(struct dso_cache *library)
{
	if (library->modules.count < MOST_MODULES / 8 && library->dwarf_budget > DWARF_BUDGET / 8 * 7)
		return;
	dso_cache_free(library);
	*library = dso_cache_create();
}

bool dso_cache_is_crowded(const struct dso_cache *library)
{
	return library->modules.count >= MOST_MODULES / 2;
}

static struct dso *add_module(struct dso_cache *library, const char *path)
{
	struct dso *module = alloc_zeroed(1, sizeof *module);

	vector_push(&library->modules, module);
	module->id = (uint32_t)library->modules.count;
	module->path = alloc_string(path);
	module->root_fd = OUR_ROOT;
	return module;
}

static struct dso *find_fileless(const struct dso_cache *library, const char *name)
{
	VECTOR_EACH (struct dso, module, &library->modules)
		if (!module->status.st_ino && strcmp(module->path, name) == 0)
			return module;
	return NULL;
}

struct dso *dso_cache_placeholder(struct dso_cache *library, const char *name, const char *remark)
{
	struct dso *module = find_fileless(library, name);

	if (!module) {
		module = add_module(library, name);
		error_set(&module->remark, "%s", remark);
	}
	return module;
}

struct dso *dso_cache_vdso(struct dso_cache *library)
{
	const Elf64_Ehdr *header = (const void *)getauxval(AT_SYSINFO_EHDR); /* NOLINT(performance-no-int-to-ptr) */
	struct dso *module = dso_cache_placeholder(library, VDSO, "");

	if (!module->file.elf && header && header->e_ident[EI_CLASS] == ELFCLASS64) {
		size_t size = header->e_shoff + (size_t)header->e_shnum * header->e_shentsize;

		elf_file_open_image(&module->file, alloc_copy(header, size), size);
		dso_load(module, OUR_ROOT, &library->dwarf_budget);
		error_set(&module->remark, "it is the kernel's code for clocks, which names only its entry points; "
		                           "install the kernel's debug package for the rest");
	}
	return module;
}

/* An id of an inode can be used again, and a file be written over, so it must also be older than the mapping. */
static bool is_the_mapped_one(const struct mapped_file *file, const struct stat *status, bool checks_device)
{
	double written_at = (double)clock_from_timespec(status->st_mtim) / NS_PER_SECOND;

	return status->st_ino == file->mmap.inode && (!checks_device || status->st_dev == file->mmap.device) &&
	       (written_at <= file->seen_at || written_at > clock_unix_seconds());
}

/* By its path, in the process's root and in ours; then through the links that reach even a deleted file. */
static int open_mapped(const struct mapped_file *file, const char *path, struct stat *status, int *first_failure)
{
	char map_link[96];
	char program_link[32];

	snprintf(map_link, sizeof map_link, "/proc/%d/map_files/%" PRIx64 "-%" PRIx64, file->tid, file->mmap.start,
	         file->mmap.end);
	snprintf(program_link, sizeof program_link, "/proc/%d/exe", file->tid);
	const char *paths[] = { path, path, map_link, program_link };

	for (size_t i = 0; i < COUNT_OF(paths); i++) {
		int fd = safe_file_open(i == 0 ? file->root_fd : OUR_ROOT, paths[i], LARGEST_BINARY, status);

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

static struct dso *overflow(struct dso_cache *library)
{
	return dso_cache_placeholder(library, "[other modules]",
	                             "too many files have been seen to read them all; sample fewer processes");
}

static struct dso *adopt(struct dso_cache *library, int fd, const char *path, const struct stat *status)
{
	struct dso *module = NULL;

	VECTOR_EACH (struct dso, known, &library->modules)
		if (is_same_file(&known->status, status))
			module = known;
	if (module || library->modules.count >= MOST_MODULES) {
		close(fd);
		return module ? module : overflow(library);
	}
	module = add_module(library, path);
	module->status = *status;
	if (!elf_file_open(&module->file, fd))
		error_set(&module->remark,
		          "it is no ELF file, is damaged, or has over 256M of symbols; build or install it again");
	return module;
}

struct dso *dso_cache_find(struct dso_cache *library, const struct mapped_file *file)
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
		safe_file_explain(path, failure, LARGEST_BINARY, &why);
	return library->modules.count < MOST_MODULES ? dso_cache_placeholder(library, path, why.message)
	                                             : overflow(library);
}
