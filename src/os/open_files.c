#include "src/os/open_files.h"

#include <dirent.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include "src/base/text.h"
#include "src/os/procfs.h"

enum {
	MAX_INDEXED = 200000 /* A scan of that many descriptors takes about a second. */
};

static bool identify_at(int folder, const char *path, struct open_file *file)
{
	struct statx status;

	if (statx(folder, path, AT_STATX_DONT_SYNC, STATX_TYPE | STATX_INO, &status) != 0)
		return false;
	*file = (struct open_file){ makedev(status.stx_dev_major, status.stx_dev_minor), status.stx_ino,
		                    status.stx_mode & S_IFMT };
	return true;
}

bool open_files_identify(struct descriptor descriptor, struct open_file *file)
{
	char path[64];

	snprintf(path, sizeof path, "/proc/%d/fd/%d", descriptor.pid, descriptor.fd);
	return identify_at(AT_FDCWD, path, file);
}

bool open_files_read_link(struct descriptor descriptor, char *text, size_t size)
{
	return procfs_read_link(text, size, "%d/fd/%d", descriptor.pid, descriptor.fd);
}

bool open_files_is_writable(struct descriptor descriptor)
{
	char text[256];
	const char *flags = procfs_read(text, sizeof text, "%d/fdinfo/%d", descriptor.pid, descriptor.fd)
	                            ? procfs_field(text, "flags")
	                            : NULL;

	return flags && (strtoul(flags, NULL, 8) & O_ACCMODE) != O_RDONLY;
}

bool open_files_holds_lock(struct descriptor descriptor)
{
	char text[512];

	return procfs_read(text, sizeof text, "%d/fdinfo/%d", descriptor.pid, descriptor.fd) &&
	       procfs_field(text, "lock");
}

static DIR *open_folder(pid_t pid)
{
	char path[64];

	snprintf(path, sizeof path, "/proc/%d/fd", pid);
	return opendir(path);
}

static const struct dirent *next_descriptor(DIR *folder)
{
	const struct dirent *entry = NULL;

	while (folder && (entry = readdir(folder)) && *entry->d_name == '.')
		;
	return entry;
}

static int number_of(const struct dirent *entry)
{
	return (int)strtol(entry->d_name, NULL, 10);
}

bool open_files_list(pid_t pid, uint64_t inode, struct descriptors *found)
{
	DIR *folder = open_folder(pid);
	struct open_file file;

	if (!folder)
		return false;
	for (const struct dirent *entry; (entry = next_descriptor(folder));)
		if (identify_at(dirfd(folder), entry->d_name, &file) && file.inode == inode)
			ARRAY_PUSH(&found->all, (struct descriptor){ pid, number_of(entry) });
	closedir(folder);
	return true;
}

static int by_link(const void *first, const void *second)
{
	return ORDER(((const struct indexed_descriptor *)first)->link_hash,
	             ((const struct indexed_descriptor *)second)->link_hash);
}

static void scan_process(struct open_files_index *index, pid_t pid)
{
	DIR *folder = open_folder(pid);
	char link[PATH_MAX];

	for (const struct dirent *entry; index->entries.count < MAX_INDEXED && (entry = next_descriptor(folder));) {
		ssize_t length = readlinkat(dirfd(folder), entry->d_name, link, sizeof link - 1);

		link[length < 0 ? 0 : length] = '\0';
		if (*link && !text_after(link, "anon_inode:") && !text_after(link, "/dev/null"))
			ARRAY_PUSH(&index->entries,
			           (struct indexed_descriptor){ text_hash(link), { pid, number_of(entry) } });
	}
	if (folder)
		closedir(folder);
}

void open_files_scan(struct open_files_index *index)
{
	struct id_list pids = { 0 };

	index->entries.count = 0;
	procfs_list_processes(&pids);
	for (size_t i = 0; i < pids.count; i++)
		scan_process(index, pids.ids[i]);
	id_list_free(&pids);
	ARRAY_SORT(&index->entries, by_link);
}

void open_files_find(const struct open_files_index *index, const char *link, struct descriptors *found)
{
	const struct indexed_descriptor *entries = index->entries.items;
	uint64_t hash = text_hash(link);
	char now[PATH_MAX];

	for (size_t i = array_upper_bound(entries, index->entries.count, sizeof *entries, hash);
	     i-- > 0 && entries[i].link_hash == hash;)
		if (open_files_read_link(entries[i].descriptor, now, sizeof now) && strcmp(now, link) == 0)
			ARRAY_PUSH(&found->all, entries[i].descriptor);
}
