#include "src/os/tracepoints.h"

#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include <tracefs.h>

#include "src/base/alloc.h"
#include "src/base/text.h"
#include "src/os/procfs.h"

/* The folder of tracefs; NULL unless it is mounted already, because libtracefs would mount it. */
static const char *mounted_folder(void)
{
	return procfs_has_mount("tracefs") ? tracefs_tracing_dir() : NULL;
}

bool tracepoints_check(struct error *why)
{
	const char *folder = mounted_folder();

	if (!folder)
		return error_set(why, "tracefs, which names the tracepoints, is not mounted; as root, run: mount -t "
		                      "tracefs nodev /sys/kernel/tracing");
	return faccessat(AT_FDCWD, folder, R_OK | X_OK, AT_EACCESS) == 0 ||
	       error_set(why, "%s, which names the tracepoints, cannot be read (%s); run as root", folder,
	                 strerror(errno));
}

static int compare_names(const void *a, const void *b)
{
	return strcmp(*(char *const *)a, *(char *const *)b);
}

/* Takes over one of libtracefs's lists. */
static void add_names(char **list, const char *system, struct vector *names)
{
	size_t count = 0;

	while (list && list[count])
		count++;
	if (count)
		qsort(list, count, sizeof *list, compare_names);
	for (size_t i = 0; i < count; i++)
		vector_push(names, system ? alloc_format("%s:%s", system, list[i]) : alloc_string(list[i]));
	tracefs_list_free(list);
}

void tracepoints_list_systems(struct vector *names)
{
	const char *folder = mounted_folder();

	if (folder)
		add_names(tracefs_event_systems(folder), NULL, names);
}

void tracepoints_list(const char *system, struct vector *names)
{
	const char *folder = mounted_folder();

	if (folder)
		add_names(tracefs_system_events(folder, system), system, names);
}

void tracepoints_match(const char *pattern, struct vector *names)
{
	char *wanted_system = text_trimmed(pattern, strcspn(pattern, ":"));
	struct vector systems = { 0 };
	struct vector listed = { 0 };

	tracepoints_list_systems(&systems);
	VECTOR_EACH (const char, system, &systems)
		if (strcmp(system, "ftrace") != 0 && fnmatch(wanted_system, system, FNM_CASEFOLD) == 0)
			tracepoints_list(system, &listed);
	VECTOR_EACH (const char, name, &listed)
		if (fnmatch(pattern, name, FNM_CASEFOLD) == 0)
			vector_push(names, alloc_string(name));
	vector_free_items(&listed);
	vector_free_items(&systems);
	free(wanted_system);
}

static bool read_id(const char *name, uint64_t *id)
{
	const char *colon = strchr(name, ':');
	char *system = text_trimmed(name, (size_t)(colon - name));
	char *text = tracefs_event_file_read(NULL, system, colon + 1, "id", NULL);
	bool found = text != NULL;

	*id = found ? strtoull(text, NULL, 10) : 0;
	free(text);
	free(system);
	return found;
}

bool tracepoints_find(const char *name, uint64_t *id)
{
	struct vector systems = { 0 };
	struct vector names = { 0 };

	/* ftrace:function would slow the whole kernel, and the rest of that system are no tracepoints. */
	if (!strchr(name, ':') || text_after(name, "ftrace:") || !mounted_folder())
		return false;
	bool found = read_id(name, id);

	if (!found)
		tracepoints_list_systems(&systems);
	VECTOR_EACH (const char, system, &systems)
		if (text_after(name, system) && name[strlen(system)] == ':')
			tracepoints_list(system, &names);
	VECTOR_EACH (const char, listed, &names)
		found = found || (strcasecmp(listed, name) == 0 && read_id(listed, id));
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
