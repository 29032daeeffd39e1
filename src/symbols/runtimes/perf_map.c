#include "src/symbols/runtimes/perf_map.h"

#include <ctype.h>
#include <errno.h>
#include <lzma.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "src/base/clock.h"
#include "src/base/string_pool.h"
#include "src/base/text.h"
#include "src/base/u64.h"
#include "src/os/procfs.h"
#include "src/os/task_acct.h"
#include "src/symbols/safe_file.h"

#define MAX_MAP_BYTES (UINT64_C(128) << 20)

enum {
	MAX_LINES = 1000000,
	BLOCK_BYTES = 65536, /* The size of one read, and so also the longest line. */
};

void perf_map_locate(struct perf_map *map, pid_t pid, pid_t tid, double seen_at)
{
	struct thread_status status;
	char text[4096];

	*map = (struct perf_map){ pid, pid, geteuid(), .born_at = seen_at };
	if (!procfs_read(text, sizeof text, "%d/task/%d/status", pid, tid) || !procfs_owner(pid, &map->uid) ||
	    !task_acct_read_status(pid, pid, &status, NULL))
		return;
	map->has_owner = true;
	char *ids = (char *)procfs_field(text, "NStgid");

	for (long id; ids && (id = strtol(ids, &ids, 10)) > 0;)
		map->inner_pid = (pid_t)id;
	map->born_at = clock_unix_seconds() -
	               (double)delta_u64(task_acct_start_ns(status.start_ticks), clock_now()) / NS_PER_SECOND;
}

void perf_map_clear(struct perf_map *map)
{
	range_map_clear(&map->functions);
	vector_free_items(&map->names);
	map->read_bytes = 0;
	map->last_line_bytes = 0;
}

static bool read_hex(const char **text, uint64_t *number)
{
	char *end = NULL;

	*text += strspn(*text, " \t");
	if (!isxdigit((unsigned char)**text))
		return false;
	errno = 0;
	*number = strtoull(*text, &end, 16);
	*text = end;
	return !errno && isblank((unsigned char)*end);
}

/* Adds a line of the form "START SIZE NAME", and ignores any other. */
static void add_line(struct perf_map *map, const char *line)
{
	uint64_t start = 0;
	uint64_t size = 0;

	if (map->names.count == MAX_LINES || !read_hex(&line, &start) || !read_hex(&line, &size) || size > UINT32_MAX)
		return;
	char *name = text_trimmed(line, strnlen(line, NAME_SIZE));

	vector_push(&map->names, name);
	if (*name)
		range_map_put(&map->functions, (struct range){ start, start + size, name });
}

/*
 * Reads the next block, and returns whether to go on. A line that is still being written waits for the next update, and
 * one that is too long is skipped whole.
 */
static bool read_block(struct perf_map *map, int fd)
{
	char block[BLOCK_BYTES];
	ssize_t length = pread(fd, block, sizeof block, map->read_bytes);
	const char *last_end = length > 0 ? memrchr(block, '\n', (size_t)length) : NULL;
	bool is_in_long_line = map->read_bytes > 0 && map->last_line_bytes == 0;
	char *line = block;

	for (char *end; length > 0 && (end = memchr(line, '\n', (size_t)(block + length - line))); line = end + 1) {
		map->last_line_bytes = (size_t)(end + 1 - line);
		if (end == last_end)
			map->checksum = lzma_crc64((const uint8_t *)line, map->last_line_bytes, 0);
		*end = '\0';
		if (line > block || !is_in_long_line)
			add_line(map, line);
	}
	if (line == block && length == sizeof block) {
		line += length;
		map->last_line_bytes = 0;
	}
	map->read_bytes += line - block;
	return line > block && (uint64_t)map->read_bytes < MAX_MAP_BYTES;
}

/* Whether the file has only been appended to since the last update. Java writes the whole map anew each time. */
static bool has_only_grown(const struct perf_map *map, int fd, const struct stat *status)
{
	uint8_t line[BLOCK_BYTES];
	ssize_t length = (ssize_t)map->last_line_bytes;

	return status->st_ino == map->inode &&
	       (length == 0 || (pread(fd, line, map->last_line_bytes, map->read_bytes - length) == length &&
	                        lzma_crc64(line, map->last_line_bytes, 0) == map->checksum));
}

static bool belongs_to_process(struct perf_map *map, const char *path, const struct stat *status)
{
	const double leeway = 0.05; /* Both times are rounded down, to different steps, so allow for that. */

	if (status->st_uid != map->uid) /* The process may have changed its user since. */
		procfs_owner(map->pid, &map->uid);
	if (status->st_uid != map->uid && status->st_uid != 0)
		return error_set(&map->remark, "%s belongs to another user than the process; remove it", path);
	return (double)clock_from_timespec(status->st_mtim) / NS_PER_SECOND + leeway >= map->born_at ||
	       error_set(&map->remark, "%s is older than the process; have the runtime write it anew", path);
}

bool perf_map_update(struct perf_map *map, int root_fd)
{
	struct stat status;
	char path[64];

	snprintf(path, sizeof path, "/tmp/perf-%d.map", map->inner_pid);
	*map->remark.message = '\0';
	int fd = safe_file_open_unlinked(root_fd, path, MAX_MAP_BYTES, &status);

	if (fd < 0)
		return errno != ENOENT && safe_file_explain(path, errno, MAX_MAP_BYTES, &map->remark);
	bool has_new_names = false;

	if (belongs_to_process(map, path, &status)) {
		if (!has_only_grown(map, fd, &status))
			perf_map_clear(map);
		map->inode = status.st_ino;
		while (map->names.count < MAX_LINES && read_block(map, fd))
			has_new_names = true;
		if (map->names.count == MAX_LINES)
			error_set(&map->remark, "only the first %d names in %s are read; make it smaller", MAX_LINES,
			          path);
	}
	close(fd);
	return has_new_names;
}

const char *perf_map_find(const struct perf_map *map, uint64_t address)
{
	const struct range *range = range_map_find(&map->functions, address);

	return range ? range->value : NULL;
}
