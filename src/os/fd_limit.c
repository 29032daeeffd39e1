#include "src/os/fd_limit.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <sys/resource.h>
#include <unistd.h>

enum {
	RESERVED = 16,
	MIN_FREE = 6,
};

void fd_limit_raise(void)
{
	struct rlimit limit;

	if (getrlimit(RLIMIT_NOFILE, &limit) == 0) {
		limit.rlim_cur = limit.rlim_max;
		setrlimit(RLIMIT_NOFILE, &limit);
	}
}

bool fd_limit_check_free(struct error *err)
{
	int fds[MIN_FREE];
	int opened = 0;

	while (opened < MIN_FREE && (fds[opened] = open("/", O_PATH | O_CLOEXEC)) >= 0)
		opened++;
	bool has_enough = opened == MIN_FREE;

	while (opened > 0)
		close(fds[--opened]);
	return has_enough ||
	       error_set(err,
	                 "the limit of %ld open files leaves too few to measure anything; raise it with ulimit -n 1024",
	                 sysconf(_SC_OPEN_MAX));
}

uint64_t fd_limit_for_counters(void)
{
	long limit = sysconf(_SC_OPEN_MAX);

	return limit > RESERVED ? (uint64_t)(limit - RESERVED) : 0;
}

uint64_t fd_limit_left(void)
{
	uint64_t left = fd_limit_for_counters();
	DIR *folder = opendir("/proc/self/fd");

	if (!folder)
		return 0;
	for (const struct dirent *entry; left > 0 && (entry = readdir(folder));)
		left -= *entry->d_name != '.';
	closedir(folder);
	return left;
}

int fd_limit_admit(int fd)
{
	/* The kernel hands out the lowest free number, so a high one means that all below it are taken. */
	if (fd < 0 || (uint64_t)fd < fd_limit_for_counters())
		return fd;
	close(fd);
	errno = EMFILE;
	return -1;
}
