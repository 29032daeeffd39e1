#include "src/os/tracepoints.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <limits.h>
#include <mntent.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "src/base/alloc.h"
#include "src/base/text.h"

/* Finds where tracefs is mounted, and prefers its usual place. */
static bool find_tracefs(char folder[PATH_MAX])
{
	FILE *mounts = setmntent("/proc/self/mounts", "re");

	*folder = '\0';
	for (const struct mntent *mount; mounts && (mount = getmntent(mounts));)
		if (strcmp(mount->mnt_type, "tracefs") == 0 &&
		    (!*folder || strcmp(mount->mnt_dir, "/sys/kernel/tracing") == 0))
			snprintf(folder, PATH_MAX, "%s", mount->mnt_dir);
	if (mounts)
		endmntent(mounts);
	return *folder;
}

bool tracepoints_check(struct error *why)
{
	char folder[PATH_MAX];

	if (!find_tracefs(folder))
		return error_set(why, "tracefs, which names the tracepoints, is not mounted; as root, run: mount -t "
		                      "tracefs nodev /sys/kernel/tracing");
	return faccessat(AT_FDCWD, folder, R_OK | X_OK, AT_EACCESS) == 0 ||
	       error_set(why, "%s, which names the tracepoints, cannot be read (%s); run as root", folder,
	                 strerror(errno));
}

static int is_subfolder(const struct dirent *entry)
{
	return entry->d_type == DT_DIR && *entry->d_name != '.';
}

/* Adds the tracepoints of a system, or the systems if that is NULL. */
static void add_names(const char *system, struct vector *names)
{
	char folder[PATH_MAX];
	struct dirent **entries = NULL;

	if (!find_tracefs(folder))
		return;
	char *path = alloc_format("%s/events/%s", folder, system ? system : "");
	int count = scandir(path, &entries, is_subfolder, alphasort);

	for (int i = 0; i < count; i++) {
		const char *name = entries[i]->d_name;

		if (system || strcmp(name, "ftrace") != 0)
			vector_push(names, system ? alloc_format("%s:%s", system, name) : alloc_string(name));
		free(entries[i]);
	}
	free(entries);
	free(path);
}

void tracepoints_list_systems(struct vector *names)
{
	add_names(NULL, names);
}

void tracepoints_list(const char *system, struct vector *names)
{
	add_names(system, names);
}

void tracepoints_match(const char *pattern, struct vector *names)
{
	char *wanted_system = text_trimmed(pattern, strcspn(pattern, ":"));
	struct vector systems = { 0 };
	struct vector listed = { 0 };

	tracepoints_list_systems(&systems);
	VECTOR_EACH (const char, system, &systems)
		if (fnmatch(wanted_system, system, FNM_CASEFOLD) == 0)
			tracepoints_list(system, &listed);
	VECTOR_EACH (const char, name, &listed)
		if (fnmatch(pattern, name, FNM_CASEFOLD) == 0)
			vector_push(names, alloc_string(name));
	vector_free_items(&listed);
	vector_free_items(&systems);
	free(wanted_system);
}

static bool read_id(const char *folder, const char *name, uint64_t *id)
{
	const char *colon = strchr(name, ':');
	char *path = alloc_format("%s/events/%.*s/%s/id", folder, (int)(colon - name), name, colon + 1);
	FILE *file = fopen(path, "re");
	char text[32];
	bool found = file && fgets(text, sizeof text, file);

	*id = found ? strtoull(text, NULL, 10) : 0;
	if (file)
		fclose(file);
	free(path);
	return found;
}

bool tracepoints_find(const char *name, uint64_t *id)
{
	struct vector systems = { 0 };
	struct vector names = { 0 };
	char folder[PATH_MAX];

	/* ftrace:function would slow the whole kernel, and the rest of that system are no tracepoints. */
	if (!strchr(name, ':') || text_after(name, "ftrace:") || !find_tracefs(folder))
		return false;
	bool found = read_id(folder, name, id);

	if (!found)
		tracepoints_list_systems(&systems);
	VECTOR_EACH (const char, system, &systems)
		if (text_after(name, system) && name[strlen(system)] == ':')
			tracepoints_list(system, &names);
	VECTOR_EACH (const char, listed, &names)
		found = found || (strcasecmp(listed, name) == 0 && read_id(folder, listed, id));
	vector_free_items(&names);
	vector_free_items(&systems);
	return found;
}

bool tracepoints_count_time(const char *name)
{
	return text_after(name, "sched:sched_stat_");
}

bool tracepoints_slow_all_calls(const char *name)
{
	return text_after(name, "syscalls:") || text_after(name, "raw_syscalls:");
}

void tracepoints_describe(const char *name, char *text, size_t size)
{
	const char *entered = text_after(name, "syscalls:sys_enter_");
	const char *left = text_after(name, "syscalls:sys_exit_");

	if (entered || left)
		snprintf(text, size, "%s the system call %s", entered ? "entries into" : "returns from",
		         entered ? entered : left);
	else if (tracepoints_count_time(name))
		snprintf(text, size, "nanoseconds that the scheduler books as %s", strrchr(name, '_') + 1);
	else if (text_after(name, "raw_syscalls:"))
		snprintf(text, size, "%s any system call", strcasestr(name, "enter") ? "entries into" : "returns from");
	else
		snprintf(text, size, "hits of a tracepoint in the kernel's %.*s code", (int)strcspn(name, ":"), name);
}
