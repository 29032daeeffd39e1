/*
 * Owns the dsos of all processes, so that a file is read once however many processes map it. It bounds their number and
 * the memory of their DWARF. The analyser thread has one, which lasts from one sampling request to the next, and the
 * thread that reads waits has another.
 */
#pragma once

#include "src/perf/perf_record.h"
#include "src/symbols/dso.h"

/* A file as a process has mapped it. */
struct mapped_file {
	struct mmap_info mmap;
	const char *path;
	double seen_at; /* When the mapping was seen, in Unix seconds. */
	pid_t tid; /* Any thread of that process. */
	int root_fd;
};

struct dso_cache {
	struct vector dsos; /* Owned. A dso's id is its index plus 1. */
	uint64_t dwarf_budget;
};

struct dso_cache dso_cache_create(void);
void dso_cache_free(struct dso_cache *dso_cache);
/* Empties the cache unless most of its room is left. Call it only while nothing refers to a dso. */
void dso_cache_trim(struct dso_cache *dso_cache);
/* Whether the cache holds half as many dsos as it can. */
bool dso_cache_is_crowded(const struct dso_cache *dso_cache);

/* The dso of a mapped file. If the very file that was mapped cannot be opened, a placeholder that says why. */
struct dso *dso_cache_find(struct dso_cache *dso_cache, const struct mapped_file *file);
/* The vDSO. pfmtop reads its own, which is the same as that of any other 64-bit program. */
struct dso *dso_cache_vdso(struct dso_cache *dso_cache);
/* A dso that has only a name and a remark, and no file. There is one for each name. */
struct dso *dso_cache_placeholder(struct dso_cache *dso_cache, const char *name, const char *remark);
