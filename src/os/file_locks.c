#include "src/os/file_locks.h"

#include <stdlib.h>
#include <string.h>

#include "src/os/procfs.h"

enum {
	MAX_TABLE_BYTES = 4 << 20
};

struct lock_line {
	bool is_blocked;
	pid_t pid; /* -1 for an open file description lock. */
	uint64_t inode;
};

char *file_locks_read(void)
{
	return procfs_read_whole(MAX_TABLE_BYTES, "locks");
}

/* Parses a line such as "3: -> FLOCK  ADVISORY  WRITE 412 fe:01:9317 0 EOF", which ends at `end`. */
static bool parse_line(const char *line, const char *end, struct lock_line *lock)
{
	const char *number_end = memchr(line, ':', (size_t)(end - line));
	const char *inode = memrchr(line, ':', (size_t)(end - line));
	const char *device = inode && inode != number_end ? memrchr(line, ' ', (size_t)(inode - line)) : NULL;
	const char *pid = device ? memrchr(line, ' ', (size_t)(device - line)) : NULL;

	if (!pid)
		return false;
	*lock = (struct lock_line){ memchr(line, '>', (size_t)(pid - line)) != NULL, (pid_t)strtol(pid, NULL, 10),
		                    strtoull(inode + 1, NULL, 10) };
	return true;
}

bool file_locks_find_conflict(const char *table, pid_t waiter, uint64_t inode, struct lock_conflict *conflict)
{
	struct lock_line held = { 0 };
	struct lock_line lock;

	/* Each lock that is held comes before the requests that wait for it. */
	for (const char *end; (end = strchr(table, '\n')); table = end + 1) {
		if (!parse_line(table, end, &lock))
			continue;
		if (!lock.is_blocked) {
			held = lock;
		} else if (held.inode == lock.inode && (!inode || lock.inode == inode) &&
		           (lock.pid == waiter || (lock.pid < 0 && inode))) {
			*conflict = (struct lock_conflict){ lock.inode, held.pid > 0 ? held.pid : 0 };
			return true;
		}
	}
	return false;
}
