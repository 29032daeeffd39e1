#include "src/symbols/mapped_file.h"

#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "src/base/alloc.h"
#include "src/symbols/elf/elf_file.h"
#include "src/symbols/safe_file.h"

#define DELETED " (deleted)"

int mapped_file_path_length(const char *path)
{
	size_t length = strlen(path);
	bool is_deleted = length > strlen(DELETED) && strcmp(path + length - strlen(DELETED), DELETED) == 0;

	return (int)(length - (is_deleted ? strlen(DELETED) : 0));
}

/* An inode number can be used again, and a file can be overwritten, so the file must also be older than the mapping. */
bool mapped_file_is_unchanged(const struct mapped_file *file, const struct stat *status)
{
	double written_at = (double)clock_from_timespec(status->st_mtim) / NS_PER_SECOND;

	return status->st_ino == file->mmap.inode && (written_at <= file->seen_at || written_at > clock_unix_seconds());
}

/* Tries the path in the process's root and then in ours, and then the links in /proc, which reach deleted files. */
int mapped_file_open(const struct mapped_file *file, struct stat *status)
{
	char path[PATH_MAX];
	char map_link[96];
	char program_link[32];
	int first_failure = ENOENT;

	snprintf(path, sizeof path, "%.*s", mapped_file_path_length(file->path), file->path);
	snprintf(map_link, sizeof map_link, "/proc/%d/map_files/%" PRIx64 "-%" PRIx64, file->tid, file->mmap.start,
	         file->mmap.end);
	snprintf(program_link, sizeof program_link, "/proc/%d/exe", file->tid);
	const char *paths[] = { path, path, map_link, program_link };

	for (size_t i = 0; i < COUNT_OF(paths); i++) {
		int fd = safe_file_open(i == 0 ? file->root_fd : HOST_ROOT, paths[i], MAX_ELF_BYTES, status);

		if (i == 0 && fd < 0)
			first_failure = errno;
		/*
		 * On overlayfs and btrfs, stat() gives another device than the maps do, so that is checked only in our
		 * root.
		 */
		if (fd >= 0 && mapped_file_is_unchanged(file, status) &&
		    (i != 1 || status->st_dev == file->mmap.device))
			return fd;
		if (fd >= 0)
			close(fd);
	}
	errno = first_failure;
	return -1;
}
