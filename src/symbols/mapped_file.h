/* Opens the very file that a process has mapped, and never another that has since taken its path. Any thread. */
#pragma once

#include <sys/stat.h>

#include "src/perf/perf_record.h"

struct mapped_file {
	struct mmap_info mmap;
	const char *path;
	double seen_at; /* When the mapping was seen, in Unix seconds. */
	pid_t tid; /* Any thread of that process. */
	int root_fd;
};

/* The length of the path without the kernel's " (deleted)". */
int mapped_file_path_length(const char *path);
/* Returns -1 on failure, with errno set to why the path did not open, or to ENOENT if another file is there. */
int mapped_file_open(const struct mapped_file *file, struct stat *status);
/* Whether a file has the mapping's inode, and has not been written since it was mapped. */
bool mapped_file_is_unchanged(const struct mapped_file *file, const struct stat *status);
