#include "src/symbols/dso_cache.h"

#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/auxv.h>
#include <unistd.h>

#include "src/base/alloc.h"
#include "src/symbols/safe_file.h"

#define DELETED " (deleted)"
#define VDSO "[vdso]"
#define DWARF_BUDGET (UINT64_C(512) << 20)

enum {
	MAX_DSOS = 4096
};

struct dso_cache dso_cache_create(void)
{
	return (struct dso_cache){ .dwarf_budget = DWARF_BUDGET };
}

void dso_cache_free(struct dso_cache *dso_cache)
{
	VECTOR_EACH (struct dso, dso, &dso_cache->dsos)
		dso_free(dso);
	vector_free(&dso_cache->dsos);
}

void dso_cache_trim(struct dso_cache *dso_cache)
{
	if (dso_cache->dsos.count < MAX_DSOS / 8 && dso_cache->dwarf_budget > DWARF_BUDGET / 8 * 7)
		return;
	dso_cache_free(dso_cache);
	*dso_cache = dso_cache_create();
}

bool dso_cache_is_crowded(const struct dso_cache *dso_cache)
{
	return dso_cache->dsos.count >= MAX_DSOS / 2;
}

static struct dso *add_dso(struct dso_cache *dso_cache, const char *path)
{
	struct dso *dso = alloc_zeroed(1, sizeof *dso);

	vector_push(&dso_cache->dsos, dso);
	dso->id = (uint32_t)dso_cache->dsos.count;
	dso->path = alloc_string(path);
	dso->root_fd = HOST_ROOT;
	return dso;
}

static struct dso *find_fileless(const struct dso_cache *dso_cache, const char *name)
{
	VECTOR_EACH (struct dso, dso, &dso_cache->dsos)
		if (!dso->status.st_ino && strcmp(dso->path, name) == 0)
			return dso;
	return NULL;
}

struct dso *dso_cache_placeholder(struct dso_cache *dso_cache, const char *name, const char *remark)
{
	struct dso *dso = find_fileless(dso_cache, name);

	if (!dso) {
		dso = add_dso(dso_cache, name);
		error_set(&dso->remark, "%s", remark);
	}
	return dso;
}

struct dso *dso_cache_vdso(struct dso_cache *dso_cache)
{
	const Elf64_Ehdr *header = (const void *)getauxval(AT_SYSINFO_EHDR); /* NOLINT(performance-no-int-to-ptr) */
	struct dso *dso = dso_cache_placeholder(dso_cache, VDSO, "");

	if (!dso->file.elf && header && header->e_ident[EI_CLASS] == ELFCLASS64) {
		size_t size = header->e_shoff + (size_t)header->e_shnum * header->e_shentsize;

		elf_file_open_image(&dso->file, alloc_copy(header, size), size);
		dso_load(dso, HOST_ROOT, &dso_cache->dwarf_budget);
		error_set(&dso->remark, "it is the kernel's code for clocks, which names only its entry points; "
		                        "install the kernel's debug package for the rest");
	}
	return dso;
}

/* An inode number can be used again, and a file can be overwritten, so the file must also be older than the mapping. */
static bool is_mapped_file(const struct mapped_file *file, const struct stat *status, bool checks_device)
{
	double written_at = (double)clock_from_timespec(status->st_mtim) / NS_PER_SECOND;

	return status->st_ino == file->mmap.inode && (!checks_device || status->st_dev == file->mmap.device) &&
	       (written_at <= file->seen_at || written_at > clock_unix_seconds());
}

/*
 * Opens the file of a mapping: by its path in the process's root and then in ours, and then through the links in /proc,
 * which reach even a deleted file.
 */
static int open_mapped(const struct mapped_file *file, const char *path, struct stat *status, int *first_failure)
{
	char map_link[96];
	char program_link[32];

	snprintf(map_link, sizeof map_link, "/proc/%d/map_files/%" PRIx64 "-%" PRIx64, file->tid, file->mmap.start,
	         file->mmap.end);
	snprintf(program_link, sizeof program_link, "/proc/%d/exe", file->tid);
	const char *paths[] = { path, path, map_link, program_link };

	for (size_t i = 0; i < COUNT_OF(paths); i++) {
		int fd = safe_file_open(i == 0 ? file->root_fd : HOST_ROOT, paths[i], MAX_ELF_BYTES, status);

		if (i == 0)
			*first_failure = fd < 0 ? errno : ENOENT;
		/*
		 * On overlayfs and btrfs, stat() gives another device than the maps do, so that is checked only in our
		 * root.
		 */
		if (fd >= 0 && is_mapped_file(file, status, i == 1))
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

static struct dso *overflow_placeholder(struct dso_cache *dso_cache)
{
	return dso_cache_placeholder(dso_cache, "[other modules]",
	                             "too many files have been seen to read them all; sample fewer processes");
}

static struct dso *find_or_add(struct dso_cache *dso_cache, int fd, const char *path, const struct stat *status)
{
	struct dso *dso = NULL;

	VECTOR_EACH (struct dso, known, &dso_cache->dsos)
		if (is_same_file(&known->status, status))
			dso = known;
	if (dso || dso_cache->dsos.count >= MAX_DSOS) {
		close(fd);
		return dso ? dso : overflow_placeholder(dso_cache);
	}
	dso = add_dso(dso_cache, path);
	dso->status = *status;
	if (!elf_file_open(&dso->file, fd))
		error_set(&dso->remark,
		          "it is no ELF file, is damaged, or has over 256M of symbols; build or install it again");
	return dso;
}

struct dso *dso_cache_find(struct dso_cache *dso_cache, const struct mapped_file *file)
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
		return find_or_add(dso_cache, fd, path, &status);
	if (failure == ENOENT || failure == ENODEV)
		error_set(&why, "it was deleted or replaced after it was loaded; restart the program, or sample as "
		                "root while it runs");
	else
		safe_file_explain(path, failure, MAX_ELF_BYTES, &why);
	return dso_cache->dsos.count < MAX_DSOS ? dso_cache_placeholder(dso_cache, path, why.message)
	                                        : overflow_placeholder(dso_cache);
}
