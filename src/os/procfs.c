#include "src/os/procfs.h"

#include <dirent.h>
#include <fcntl.h>
#include <mntent.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "src/base/alloc.h"

enum {
	PATH_SIZE = 96
};

__attribute__((format(printf, 2, 0))) static void make_path(char *path, const char *format, va_list arguments)
{
	char *rest = stpcpy(path, "/proc/");

	vsnprintf(rest, PATH_SIZE - (size_t)(rest - path), format, arguments);
}

__attribute__((format(printf, 1, 0))) static int open_file(const char *format, va_list arguments)
{
	char path[PATH_SIZE];

	make_path(path, format, arguments);
	return open(path, O_RDONLY | O_CLOEXEC);
}

bool procfs_read(char *text, size_t size, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	int fd = open_file(format, arguments);

	va_end(arguments);
	if (fd < 0)
		return false;
	bool was_read = procfs_reread(fd, text, size);

	close(fd);
	return was_read;
}

int procfs_open(const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	int fd = open_file(format, arguments);

	va_end(arguments);
	return fd;
}

bool procfs_reread(int fd, char *text, size_t size)
{
	ssize_t length = pread(fd, text, size - 1, 0);

	text[length < 0 ? 0 : length] = '\0';
	return length >= 0;
}

bool procfs_read_link(char *text, size_t size, const char *format, ...)
{
	char path[PATH_SIZE];
	va_list arguments;

	va_start(arguments, format);
	make_path(path, format, arguments);
	va_end(arguments);
	ssize_t length = readlink(path, text, size - 1);

	text[length < 0 ? 0 : length] = '\0';
	return length >= 0;
}

const char *procfs_field(const char *text, const char *key)
{
	const char *value = NULL;

	/* The last match wins: the first line holds the task's name, which can imitate any other line. */
	for (const char *at = strstr(text, key); at; at = strstr(at + 1, key)) {
		const char *colon = at + strlen(key) + strspn(at + strlen(key), " ");

		if ((at == text || at[-1] == '\n') && *colon == ':')
			value = colon + 1 + strspn(colon + 1, " \t");
	}
	return value;
}

bool procfs_number(const char *text, const char *key, uint64_t *number)
{
	const char *value = procfs_field(text, key);

	if (value)
		*number = strtoull(value, NULL, 10);
	return value != NULL;
}

static bool list_ids(const char *path, struct id_list *list)
{
	DIR *directory = opendir(path);

	if (!directory)
		return false;
	for (const struct dirent *entry; (entry = readdir(directory));) {
		pid_t id = (pid_t)strtol(entry->d_name, NULL, 10);

		if (id > 0)
			id_list_push(list, id);
	}
	closedir(directory);
	id_list_sort(list);
	return true;
}

bool procfs_list_processes(struct id_list *list)
{
	return list_ids("/proc", list);
}

bool procfs_list_threads(pid_t pid, struct id_list *list)
{
	char path[PATH_SIZE];

	snprintf(path, sizeof path, "/proc/%d/task", pid);
	return list_ids(path, list);
}

bool procfs_list_children(pid_t pid, struct id_list *list)
{
	struct id_list threads = { 0 };
	bool exists = procfs_list_threads(pid, &threads);
	char text[4096];

	for (size_t i = 0; i < threads.count; i++) {
		char *rest = procfs_read(text, sizeof text, "%d/task/%d/children", pid, threads.ids[i]) ? text : NULL;

		/* Each id is followed by a space, which one that was cut off lacks. */
		for (pid_t child; rest && (child = (pid_t)strtol(rest, &rest, 10)) > 0 && *rest;)
			id_list_push(list, child);
	}
	id_list_free(&threads);
	id_list_sort(list);
	return exists;
}

/* Lists a task's ids from our PID namespace inwards. */
static void list_inner_ids(pid_t tid, struct id_list *ids)
{
	char status[4096];
	char *rest =
		procfs_read(status, sizeof status, "%d/status", tid) ? (char *)procfs_field(status, "NSpid") : NULL;

	while (rest && strspn(rest + strspn(rest, "\t"), "0123456789"))
		id_list_push(ids, (pid_t)strtol(rest, &rest, 10));
}

size_t procfs_namespace_depth(pid_t tid)
{
	struct id_list ids = { 0 };

	list_inner_ids(tid, &ids);
	size_t depth = ids.count ? ids.count - 1 : 0;

	id_list_free(&ids);
	return depth;
}

pid_t procfs_inner_id(pid_t tid, size_t depth)
{
	struct id_list ids = { 0 };

	list_inner_ids(tid, &ids);
	pid_t id = depth < ids.count ? ids.ids[depth] : 0;

	id_list_free(&ids);
	return id;
}

pid_t procfs_last_id(void)
{
	char text[128];
	const char *last = procfs_read(text, sizeof text, "loadavg") ? strrchr(text, ' ') : NULL;

	return last ? (pid_t)strtol(last, NULL, 10) : 0;
}

unsigned procfs_count_runnable(void)
{
	char text[128];
	char *slash = procfs_read(text, sizeof text, "loadavg") ? strchr(text, '/') : NULL;
	const char *number = slash ? memrchr(text, ' ', (size_t)(slash - text)) : NULL;

	return number ? (unsigned)strtoul(number, NULL, 10) : 1;
}

bool procfs_lineage(pid_t tid, pid_t *pid, pid_t *parent)
{
	char text[512];
	uint64_t tgid = 0;
	uint64_t ppid = 0;

	if (!procfs_read(text, sizeof text, "%d/status", tid) || !procfs_number(text, "Tgid", &tgid) ||
	    !procfs_number(text, "PPid", &ppid))
		return false;
	*pid = (pid_t)tgid;
	*parent = (pid_t)ppid;
	return true;
}

static bool owner_of(pid_t pid, const char *file, uid_t *uid)
{
	char path[PATH_SIZE];
	struct stat status;

	snprintf(path, sizeof path, "/proc/%d/%s", pid, file);
	if (stat(path, &status) < 0)
		return false;
	*uid = status.st_uid;
	return true;
}

bool procfs_read_name(pid_t tid, char *name, size_t size)
{
	if (!procfs_read(name, size, "%d/comm", tid) || !*name)
		return false;
	name[strlen(name) - 1] = '\0';
	return true;
}

bool procfs_owner(pid_t pid, uid_t *uid)
{
	return owner_of(pid, "", uid);
}

bool procfs_is_guarded(pid_t pid)
{
	uid_t uid = 0;

	/* The kernel gives such a process's files to root. */
	return owner_of(pid, "stat", &uid) && uid == 0 && procfs_owner(pid, &uid) && uid != 0;
}

bool procfs_is_ours(void)
{
	char self[16];

	return procfs_read_link(self, sizeof self, "self") && strtol(self, NULL, 10) == getpid();
}

/* Of the mounts of this type, whether the last at `folder` has the option. */
static bool is_mounted(const char *type, const char *folder, const char *option)
{
	FILE *mounts = setmntent("/proc/self/mounts", "re");
	bool found = false;

	if (!mounts)
		return false;
	for (const struct mntent *mount; (mount = getmntent(mounts));)
		if (strcmp(mount->mnt_type, type) == 0 && strcmp(mount->mnt_dir, folder) == 0)
			found = hasmntopt(mount, option);
	endmntent(mounts);
	return found;
}

bool procfs_hides_tasks(void)
{
	char text[16];

	return is_mounted("proc", "/proc", "hidepid") && !procfs_read(text, sizeof text, "1/stat");
}

char *procfs_read_whole(size_t limit, const char *format, ...)
{
	char path[PATH_SIZE];
	va_list arguments;

	va_start(arguments, format);
	make_path(path, format, arguments);
	va_end(arguments);
	FILE *file = fopen(path, "re");

	if (!file)
		return NULL;
	char *text = alloc_check(malloc(limit + 1)); /* Only the pages that are written take memory. */
	size_t length = fread(text, 1, limit, file);

	fclose(file);
	text[length] = '\0';
	return alloc_resize(text, length + 1, 1);
}

char *procfs_read_maps(pid_t pid, pid_t tid)
{
	return procfs_read_whole(16 << 20, "%d/task/%d/maps", pid, tid);
}

int procfs_setting(const char *name, int otherwise)
{
	char text[32];

	return procfs_read(text, sizeof text, "sys/kernel/%s", name) ? (int)strtol(text, NULL, 10) : otherwise;
}

char *procfs_parse_stat(char *text, uint64_t *fields, size_t count)
{
	enum {
		AFTER_STATE = 4
	};
	char *name_end = strrchr(text, ')');

	if (!name_end || strlen(name_end) < sizeof ") S")
		return NULL;
	char *next = name_end + strlen(") S");

	for (size_t field = AFTER_STATE; field < count; field++)
		fields[field] = strtoull(next, &next, 10);
	return name_end;
}

bool procfs_sees_whole_machine(void)
{
	const ino_t first_namespace = 0xeffffffc; /* A constant of the kernel's. */
	struct stat status;

	return stat("/proc/self/ns/pid", &status) == 0 && status.st_ino == first_namespace;
}

unsigned procfs_count_threads(pid_t pid)
{
	char path[PATH_SIZE];
	struct stat status;

	snprintf(path, sizeof path, "/proc/%d/task", pid);
	return stat(path, &status) == 0 ? (unsigned)status.st_nlink - 2 : 0;
}
