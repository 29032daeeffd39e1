/*
 * Reads /tmp/perf-PID.map, in which a JIT runtime lists the names of the code that it has generated. A map is used only
 * if it belongs to the process's user or to root, and is no older than the process. It belongs to one thread.
 */
#pragma once

#include <sys/types.h>

#include "src/base/error.h"
#include "src/base/range_map.h"
#include "src/base/vector.h"

struct perf_map {
	/* `inner_pid` is the pid in the process's own PID namespace, which the file is named for. */
	pid_t pid, inner_pid;
	uid_t uid;
	bool has_owner; /* `uid` is known to be the process's user. Otherwise it is pfmtop's own. */
	double born_at; /* When the process started, in Unix seconds. */
	ino_t inode;
	off_t read_bytes;
	uint64_t checksum; /* The CRC of the last line that was read, which shows whether the file was written anew. */
	size_t last_line_bytes;
	struct range_map functions;
	struct vector names; /* Owns the names in `functions`. */
	struct error remark; /* Why a map that exists was not read; or empty. */
};

/*
 * Starts an empty map, and learns the process's user, inner pid and start time. If the process has gone, the file is
 * used only if pfmtop's user or root owns it, and it is newer than `seen_at`.
 */
void perf_map_locate(struct perf_map *map, pid_t pid, pid_t tid, double seen_at);
/* Reads the lines that were added since the last call. Returns whether there were any. */
bool perf_map_update(struct perf_map *map, int root_fd);
/* Frees the names. A later update reads the file from its start. */
void perf_map_clear(struct perf_map *map);

/* The name of the code at an address, valid until the next update; NULL if no line covers it. Later lines win. */
const char *perf_map_find(const struct perf_map *map, uint64_t address);
