/*
 * Opens files whose paths and contents the target chooses, such as binaries, debug files, sources and perf maps, safely
 * even when pfmtop runs as root. The calls can block on a file system, so the collector thread makes none of them.
 */
#pragma once

#include <stdint.h>
#include <sys/stat.h>
#include <sys/types.h>

#include "src/base/error.h"

enum {
	/* As a `root_fd`: pfmtop's own root directory. */
	HOST_ROOT = -1
};

/*
 * Opens only a regular file of at most `limit` bytes, on a file system that stores it: never a device, a pipe or a
 * kernel interface. Symbolic links are followed without leaving `root_fd`. Returns -1 with errno set, which
 * safe_file_explain() puts in words.
 */
int safe_file_open(int root_fd, const char *path, uint64_t limit, struct stat *status);
/* Like safe_file_open(), but the last part of the path must not be a symbolic link. */
int safe_file_open_unlinked(int root_fd, const char *path, uint64_t limit, struct stat *status);
/* Like safe_file_open(), for a path that `owner` has chosen: it fails with EACCES where that user could not read. */
int safe_file_open_for(uid_t owner, int root_fd, const char *path, uint64_t limit, struct stat *status);
/* A descriptor of a task's root directory, or HOST_ROOT if that is the same as ours or cannot be opened. */
int safe_file_open_root(pid_t tid);
void safe_file_close_root(int root_fd);
/*
 * An open file keeps its mount from being unmounted. With privilege, this opens the file again through a detached copy
 * of that mount. Takes over the descriptor, and returns it or the new one.
 */
int safe_file_release_mount(int fd);

/* Sets the cause and the remedy for a failure of the functions above. Returns false. */
bool safe_file_explain(const char *path, int error_number, uint64_t limit, struct error *why);
