#include "src/symbols/dso_cache.h"

#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/auxv.h>
#include <unistd.h>

#include "src/base/alloc.h"
#include "src/base/text.h"
#include "src/base/u64.h"
#include "src/os/memory_limit.h"
#include "src/symbols/safe_file.h"

#define VDSO "[vdso]"
#define MIN_DWARF_BUDGET (UINT64_C(512) << 20)
#define MAX_DWARF_BUDGET (UINT64_C(3) << 30) /* Less than 4G, so that sizes fit into 32 bits. */

enum {
	MAX_DSOS = 4096,
	MAX_FETCHES = 4, /* At a time. */
};

static uint64_t whole_dwarf_budget(void)
{
	return min_u64(max_u64(memory_limit_bytes() / 4, MIN_DWARF_BUDGET), MAX_DWARF_BUDGET);
}

struct dso_cache dso_cache_create(void)
{
	return (struct dso_cache){ .loading.dwarf_budget = whole_dwarf_budget() };
}

void dso_cache_free(struct dso_cache *dso_cache)
{
	/* A download may take a second to notice, so all are cancelled before any is waited for. */
	VECTOR_EACH (struct dso, dso, &dso_cache->busy)
		if (dso->fetch)
			dso->fetch->job.is_cancelled = true;
	VECTOR_EACH (struct dso, dso, &dso_cache->dsos)
		dso_free(dso);
	vector_free(&dso_cache->dsos);
	vector_free(&dso_cache->busy);
}

void dso_cache_trim(struct dso_cache *dso_cache)
{
	uint64_t budget = whole_dwarf_budget();

	if (dso_cache->dsos.count < MAX_DSOS / 8 && dso_cache->loading.dwarf_budget > budget / 2)
		return;
	dso_cache_free(dso_cache);
	dso_cache->loading.dwarf_budget = budget;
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
		dso_load(dso, HOST_ROOT, &dso_cache->loading);
		error_set(&dso->remark, "it is the kernel's code for clocks, which names only its entry points; "
		                        "install the kernel's debug package for the rest");
	}
	return dso;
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
	if (!elf_file_open(&dso->file, safe_file_release_mount(fd)))
		error_set(&dso->remark,
		          "it is no ELF file, is damaged, or has over 256M of symbols; build or install it again");
	return dso;
}

/* Gives a dso that is not loaded yet the root that its process had. */
static struct dso *adopt_root(struct dso *dso, struct kept_root root)
{
	if (dso->is_loaded || dso->root_fd != HOST_ROOT) {
		safe_file_close_root(root.fd);
		return dso;
	}
	dso->root_fd = root.fd;
	dso->has_lost_root = root.is_foreign && root.fd == HOST_ROOT;
	return dso;
}

struct dso *dso_cache_find(struct dso_cache *dso_cache, const struct mapped_file *file)
{
	char path[PATH_MAX];
	struct kept_root root;
	struct stat status;
	struct error why;
	int fd = file_keeper_open(dso_cache->keeper, file, &status, &root);

	fd = fd >= 0 ? fd : mapped_file_open(file, &status);
	int failure = errno;

	snprintf(path, sizeof path, "%.*s", mapped_file_path_length(file->path), file->path);
	if (fd >= 0)
		return adopt_root(find_or_add(dso_cache, fd, path, &status), root);
	if (failure == ENOENT || failure == ENODEV)
		error_set(&why, "it was deleted or replaced after it was loaded, or went with its process's root "
		                "directory; restart the program, or sample as root while it runs");
	else
		safe_file_explain(path, failure, MAX_ELF_BYTES, &why);
	return dso_cache->dsos.count < MAX_DSOS ? dso_cache_placeholder(dso_cache, path, why.message)
	                                        : overflow_placeholder(dso_cache);
}

static bool is_busy(const struct dso_cache *dso_cache, const struct dso *dso)
{
	return dso->is_reading || dso->fetch || (dso_cache->may_fetch && dso_wants_fetch(dso));
}

void dso_cache_load(struct dso_cache *dso_cache, struct dso *dso, int root_fd)
{
	if (!dso->is_loaded) {
		dso_load(dso, root_fd, &dso_cache->loading);
		if (is_busy(dso_cache, dso))
			vector_push(&dso_cache->busy, dso);
	}
	while (dso_cache->waiter && is_busy(dso_cache, dso) && dso_cache->waiter->wait(dso_cache->waiter))
		;
}

void dso_cache_allow_fetching(struct dso_cache *dso_cache)
{
	dso_cache->may_fetch = true;
	dso_cache->fetches.tried = dso_cache->fetches.succeeded = 0;
	dso_cache->busy.count = 0;
	VECTOR_EACH (struct dso, dso, &dso_cache->dsos) {
		dso->has_failed_fetch = false;
		if (is_busy(dso_cache, dso))
			vector_push(&dso_cache->busy, dso);
	}
}

bool dso_cache_advance(struct dso_cache *dso_cache)
{
	size_t fetches = 0;
	size_t kept = 0;

	VECTOR_EACH (struct dso, dso, &dso_cache->busy) {
		if (dso->fetch && dso->fetch->job.is_done) {
			dso_cache->fetches.tried++;
			dso_cache->fetches.succeeded += dso_finish_fetch(dso, &dso_cache->loading);
		}
		if (dso->is_reading && dso->dwarf->reading.is_done)
			dso_finish_reading(dso);
		if (dso_cache->may_fetch && dso_wants_fetch(dso) && fetches < MAX_FETCHES)
			dso_start_fetch(dso);
		fetches += dso->fetch != NULL;
		if (is_busy(dso_cache, dso))
			dso_cache->busy.items[kept++] = dso;
	}
	dso_cache->busy.count = kept;
	return kept > 0;
}

char *dso_cache_describe_progress(const struct dso_cache *dso_cache)
{
	const struct dso *dso = dso_cache->busy.items[0];
	double received = dso->fetch ? (double)dso->fetch->received_bytes / (1 << 20) : 0;
	double total = dso->fetch ? (double)dso->fetch->total_bytes / (1 << 20) : 0;
	char name[NAME_MAX + 1];
	char rest[96] = "";

	text_copy_clean(name, sizeof name, basename(dso->path));
	if (total > 0)
		text_append(rest, sizeof rest, total < 1 ? ": %.0f%% of %.0fK" : ": %.0f%% of %.1fM",
		            100 * received / total, total < 1 ? total * 1024 : total);
	else if (received > 0)
		text_append(rest, sizeof rest, ": %.1fM so far", received);
	if (dso_cache->busy.count > 1)
		text_append(rest, sizeof rest, ", and %zu more", dso_cache->busy.count - 1);
	return alloc_format(dso->is_reading ? "reading the debug information of %s%s"
	                                    : "fetching the debug file of %s%s",
	                    name, rest);
}
