/* Opening files whose names and contents are the target's to choose, while we may be root. */
#pragma once

#include <stdint.h>
#include <sys/stat.h>
#include <sys/types.h>

#include "src/base/error.h"

enum {
	HOST_ROOT = -1
};

/*
 * Only a regular file of at most `limit` bytes, on a file system that stores it: no device, pipe or kernel interface is
 * ever opened. Links are followed without leaving `root_fd`. -1 with errno set, which safe_file_explain() puts in
 * words.
 */
int safe_file_open(int root_fd, const char *path, uint64_t limit, struct stat *status);
/* The same, but the path must not end in a link. */
int safe_file_open_unlinked(int root_fd, const char *path, uint64_t limit, struct stat *status);
/* Like safe_file_open(), for a path that `owner` has chosen: it fails with EACCES where that user could not read. */
int safe_file_open_for(uid_t owner, int root_fd, const char *path, uint64_t limit, struct stat *status);
/* A descriptor of a task's root folder, or HOST_ROOT if that is the same as ours or cannot be had. */
int safe_file_open_root(pid_t tid);
void safe_file_close_root(int root_fd);

/* The cause and the remedy. Returns false. */
bool safe_file_explain(const char *path, int error_number, uint64_t limit, struct error *why);
