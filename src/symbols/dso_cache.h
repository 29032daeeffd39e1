/*
 * Owns the dsos of all processes, so that a file is read once however many processes map it. It bounds their number and
 * the memory of their DWARF. The analyser thread has one, which lasts from one sampling request to the next, and the
 * thread that reads waits has another.
 */
#pragma once

#include "src/symbols/dso.h"
#include "src/symbols/file_keeper.h"

/* Waits a moment, and then calls dso_cache_advance(). Returns false if it will wait no more. */
struct dso_waiter {
	bool (*wait)(struct dso_waiter *waiter);
};

struct dso_cache {
	struct vector dsos; /* Owned. A dso's id is its index plus 1. */
	struct dso_loading loading;
	struct file_keeper *keeper; /* Borrowed; or NULL. */
	struct dso_waiter *waiter; /* If not NULL, loading a dso waits for its background work. */
	bool may_fetch;
	struct vector busy; /* The dsos that are being read or fetched, or wait for their turn to be fetched. */
	struct {
		unsigned tried, succeeded;
	} fetches;
};

/* The cache must not move once a dso is loaded. */
struct dso_cache dso_cache_create(void);
void dso_cache_free(struct dso_cache *dso_cache);
/* Empties the cache unless most of its room is left. Call it only while nothing refers to a dso. */
void dso_cache_trim(struct dso_cache *dso_cache);
/* Whether the cache holds half as many dsos as it can. */
bool dso_cache_is_crowded(const struct dso_cache *dso_cache);

/* The dso of a mapped file. If the very file that was mapped cannot be opened, a placeholder that says why. */
struct dso *dso_cache_find(struct dso_cache *dso_cache, const struct mapped_file *file);
/* Like dso_load(), and also starts to fetch what the dso lacks, if that is allowed. */
void dso_cache_load(struct dso_cache *dso_cache, struct dso *dso, int root_fd);
/* From now on fetches the debug files that loaded dsos lack, including those for which that has failed. */
void dso_cache_allow_fetching(struct dso_cache *dso_cache);
/* Takes in the background work that is done, and starts what has waited. Returns whether any goes on. */
bool dso_cache_advance(struct dso_cache *dso_cache);
/* A sentence on the work that goes on, of which there must be some, for the caller to free. */
char *dso_cache_describe_progress(const struct dso_cache *dso_cache);

/* The vDSO. pfmtop reads its own, which is the same as that of any other 64-bit program. */
struct dso *dso_cache_vdso(struct dso_cache *dso_cache);
/* A dso that has only a name and a remark, and no file. There is one for each name. */
struct dso *dso_cache_placeholder(struct dso_cache *dso_cache, const char *name, const char *remark);
