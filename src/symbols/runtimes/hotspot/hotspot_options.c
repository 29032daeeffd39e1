#include "src/symbols/runtimes/hotspot/hotspot_options.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "src/base/alloc.h"
#include "src/os/procfs.h"
#include "src/symbols/safe_file.h"

enum {
	MAX_SEARCHED_BYTES = 2 << 20
};

/* Closes the descriptor, which may be -1. */
static bool file_has(int fd, const char *option)
{
	if (fd < 0)
		return false;
	char *text = alloc_zeroed(MAX_SEARCHED_BYTES, 1);
	size_t length = 0;

	for (ssize_t got; (got = read(fd, text + length, MAX_SEARCHED_BYTES - length)) > 0;)
		length += (size_t)got;
	bool has = memmem(text, length, option, strlen(option));

	close(fd);
	free(text);
	return has;
}

static int open_counters(pid_t pid, int root_fd)
{
	char *maps = procfs_read_maps(pid, pid);
	char *path = maps ? strstr(maps, "/tmp/hsperfdata_") : NULL;
	struct stat status;
	int fd = -1;

	if (path) {
		path[strcspn(path, "\n")] = '\0';
		fd = safe_file_open(root_fd, path, MAX_SEARCHED_BYTES, &status);
	}
	free(maps);
	return fd;
}

bool hotspot_options_have(pid_t pid, int root_fd, const char *option)
{
	return file_has(procfs_open("%d/cmdline", pid), option) || file_has(procfs_open("%d/environ", pid), option) ||
	       file_has(open_counters(pid, root_fd), option);
}
