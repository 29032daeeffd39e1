/* The names that a JIT runtime gives its code, in /tmp/perf-PID.map. */
#pragma once

#include <sys/types.h>

#include "src/base/error.h"
#include "src/base/range_map.h"
#include "src/base/vector.h"

struct perf_map {
	pid_t pid, inner_pid; /* The latter as the process knows itself. */
	uid_t uid;
	double born_at; /* Unix seconds. */
	ino_t inode;
	off_t read_bytes;
	uint64_t checksum; /* Of the last line that was read, which shows whether the file was written anew. */
	size_t last_line_bytes;
	struct range_map functions;
	struct vector names; /* Owned. */
	struct error remark; /* Why a file that is there was not read; or empty. */
};

/* Learns where the map would be. If the process has gone, only a map of ours or root's from after `seen_at` will do. */
void perf_map_locate(struct perf_map *map, pid_t pid, pid_t tid, double seen_at);
/* Reads what was added since the last call. True if there was anything. */
bool perf_map_update(struct perf_map *map, int root_fd);
void perf_map_free(struct perf_map *map);

/* Valid until the next update; NULL if no line covers the address. Later lines win. */
const char *perf_map_find(const struct perf_map *map, uint64_t address);
