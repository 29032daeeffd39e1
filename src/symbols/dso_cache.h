/* The modules of all processes. A file is read once, however many map it. Start with dso_cache_create(). */
#pragma once

#include "src/perf/perf_record.h"
#include "src/symbols/dso.h"

/* A file as a process has mapped it. */
struct mapped_file {
	struct mmap_info mmap;
	const char *path;
	double seen_at; /* Unix seconds. */
	pid_t tid; /* Of a thread of that process. */
	int root_fd;
};

struct dso_cache {
	struct vector dsos; /* Owned; a module's id is its position plus 1. */
	uint64_t dwarf_budget;
};

struct dso_cache dso_cache_create(void);
void dso_cache_free(struct dso_cache *dso_cache);
/* Empties it unless most of its room is left. Call it while nothing refers to a module. */
void dso_cache_trim(struct dso_cache *dso_cache);
/* Whether it holds half the modules that it can. */
bool dso_cache_is_crowded(const struct dso_cache *dso_cache);

/* Never NULL: if the very file that was mapped cannot be had, a module that only has a name and a remark. */
struct dso *dso_cache_find(struct dso_cache *dso_cache, const struct mapped_file *file);
/* The kernel's code in every process. Ours is the same as any other 64-bit program's. */
struct dso *dso_cache_vdso(struct dso_cache *dso_cache);
/* A module without a file, by its name. */
struct dso *dso_cache_placeholder(struct dso_cache *dso_cache, const char *name, const char *remark);
