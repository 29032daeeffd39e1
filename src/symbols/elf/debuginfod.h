/*
 * Downloads debug files from the servers in DEBUGINFOD_URLS into libdebuginfod's cache. That library, with the HTTP and
 * TLS libraries that it needs, is loaded only for a download. Reading the cache needs none of them.
 */
#pragma once

#include <limits.h>

#include "src/base/error.h"
#include "src/symbols/background_job.h"
#include "src/symbols/elf/build_id.h"

struct debuginfod_fetch {
	struct background_job job;
	struct build_id id;
	atomic_long received_bytes, total_bytes; /* The total is 0 while it is unknown. */
	struct error failure; /* Empty if the file is now in the cache. Valid once the job is done. */
};

/* Where the cache has the debug file of this id, if it has it. False if the user has no cache. */
bool debuginfod_cache_path(const struct build_id *id, char path[PATH_MAX]);
/* False, with the remedy, if no server is named. */
bool debuginfod_check_servers(struct error *err);
/* Starts a download. The caller ends its job, and frees it. */
struct debuginfod_fetch *debuginfod_start(const struct build_id *id);
