#include "src/symbols/safe_file.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <linux/magic.h>
#include <linux/mount.h>
#include <linux/openat2.h>
#include <stdio.h>
#include <string.h>
#include <sys/fsuid.h>
#include <sys/statfs.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "src/os/fd_limit.h"

/* Returns 0 or an errno. Reading some of the kernel's "regular" files blocks, or consumes what others should get. */
static int check_file(int path_fd, uint64_t limit, struct stat *status)
{
	struct statfs system;

	if (fstat(path_fd, status) < 0 || fstatfs(path_fd, &system) < 0)
		return errno;
	if (!S_ISREG(status->st_mode) || system.f_type == PROC_SUPER_MAGIC || system.f_type == SYSFS_MAGIC ||
	    system.f_type == DEBUGFS_MAGIC || system.f_type == TRACEFS_MAGIC)
		return ENODEV;
	return (uint64_t)status->st_size > limit ? EFBIG : 0;
}

static int open_with(int flags, int root_fd, const char *path, uint64_t limit, struct stat *status)
{
	struct open_how how = { .flags = (unsigned)(flags | O_PATH | O_CLOEXEC), .resolve = RESOLVE_IN_ROOT };
	int path_fd = root_fd == HOST_ROOT ? open(path, (int)how.flags)
	                                   : (int)syscall(SYS_openat2, root_fd, path, &how, sizeof how);
	char link[64];

	if (path_fd < 0)
		return -1;
	int failure = check_file(path_fd, limit, status);

	snprintf(link, sizeof link, "/proc/self/fd/%d", path_fd);
	/* Without O_NONBLOCK, a lease on the file would block the open. */
	int fd = failure ? -1 : fd_limit_admit(open(link, O_RDONLY | O_NONBLOCK | O_CLOEXEC));

	failure = failure ? failure : errno;
	close(path_fd);
	errno = failure;
	return fd;
}

int safe_file_open(int root_fd, const char *path, uint64_t limit, struct stat *status)
{
	return open_with(0, root_fd, path, limit, status);
}

int safe_file_open_unlinked(int root_fd, const char *path, uint64_t limit, struct stat *status)
{
	return open_with(O_NOFOLLOW, root_fd, path, limit, status);
}

int safe_file_open_for(uid_t owner, int root_fd, const char *path, uint64_t limit, struct stat *status)
{
	if (owner == 0 || geteuid() != 0)
		return safe_file_open(root_fd, path, limit, status);
	setfsuid(owner); /* This changes only the calling thread. */
	int fd = safe_file_open(root_fd, path, limit, status);

	setfsuid(0);
	/* The open was made with root's groups, so the group's permissions do not count. */
	if (fd < 0 || status->st_uid == owner || (status->st_mode & S_IROTH))
		return fd;
	close(fd);
	errno = EACCES;
	return -1;
}

/*
 * Whether two directories are the same. The mount id comes only from Linux 5.8 on, and the roots of two file systems
 * often have the same inode number, so the device is compared too.
 */
static bool is_same_place(const struct statx *a, const struct statx *b)
{
	return a->stx_ino == b->stx_ino && a->stx_dev_major == b->stx_dev_major &&
	       a->stx_dev_minor == b->stx_dev_minor &&
	       (!(a->stx_mask & b->stx_mask & STATX_MNT_ID) || a->stx_mnt_id == b->stx_mnt_id);
}

int safe_file_open_root(pid_t tid)
{
	struct statx ours;
	struct statx theirs;
	char path[64];

	snprintf(path, sizeof path, "/proc/%d/root", tid);
	if (statx(AT_FDCWD, path, 0, STATX_INO | STATX_MNT_ID, &theirs) < 0 ||
	    (statx(AT_FDCWD, "/", 0, STATX_INO | STATX_MNT_ID, &ours) == 0 && is_same_place(&ours, &theirs)))
		return HOST_ROOT;
	return fd_limit_admit(open(path, O_PATH | O_DIRECTORY | O_CLOEXEC));
}

void safe_file_close_root(int root_fd)
{
	if (root_fd != HOST_ROOT)
		close(root_fd);
}

int safe_file_release_mount(int fd)
{
	struct statx root;
	struct statx file;
	struct stat status;
	char link[64];

	if (statx(AT_FDCWD, "/", 0, STATX_MNT_ID, &root) < 0 || statx(fd, "", AT_EMPTY_PATH, STATX_MNT_ID, &file) < 0 ||
	    root.stx_mnt_id == file.stx_mnt_id)
		return fd;
	int copy_fd = (int)syscall(SYS_open_tree, fd, "", AT_EMPTY_PATH | OPEN_TREE_CLONE | OPEN_TREE_CLOEXEC);

	if (copy_fd < 0)
		return fd;
	snprintf(link, sizeof link, "/proc/self/fd/%d", copy_fd);
	int new_fd = safe_file_open(HOST_ROOT, link, UINT64_MAX, &status);

	close(copy_fd);
	if (new_fd < 0)
		return fd;
	close(fd);
	return new_fd;
}

bool safe_file_explain(const char *path, int error_number, uint64_t limit, struct error *why)
{
	if (error_number == ENODEV)
		return error_set(why, "%s is not a regular file; put the real file in its place", path);
	if (error_number == EFBIG)
		return error_set(why, "%s is larger than the %" PRIu64 "M that are read; make it smaller", path,
		                 limit >> 20);
	if (error_number == EMFILE)
		return error_set(why, "no descriptor is left to open %s; raise the hard limit (ulimit -Hn)", path);
	if (error_number == ENOSYS)
		return error_set(
			why,
			"%s is under another root, which takes openat2; allow that call, or use Linux 5.6 or later",
			path);
	if (error_number == EACCES || error_number == EPERM)
		return error_set(why, "%s may not be read; run as its owner or as root", path);
	return error_set(why, "%s cannot be opened (%s); put it there", path, strerror(error_number));
}
