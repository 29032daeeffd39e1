#include "src/os/cgroup.h"

#include <dirent.h>
#include <errno.h>
#include <mntent.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "src/base/alloc.h"
#include "src/base/text.h"
#include "src/os/procfs.h"

static FILE *open_members(const char *folder)
{
	char *path = alloc_format("%s/cgroup.procs", folder);
	FILE *members = fopen(path, "re");

	free(path);
	return members;
}

static bool is_group(const char *folder)
{
	FILE *members = open_members(folder);

	return members && fclose(members) == 0;
}

/* Adds to `found` the folders called `name` under the mounts of one filesystem type. */
static void search_mounts(const char *type, const char *name, struct vector *found)
{
	FILE *mounts = setmntent("/proc/self/mounts", "re");

	if (!mounts)
		return;
	for (const struct mntent *mount; (mount = getmntent(mounts));) {
		char *folder = alloc_format("%s/%s", mount->mnt_dir, name);

		if (strcmp(mount->mnt_type, type) == 0 && is_group(folder))
			vector_push(found, folder);
		else
			free(folder);
	}
	endmntent(mounts);
}

char *cgroup_locate(const char *name, struct error *err)
{
	struct vector found = { 0 };

	if (is_group(name))
		return alloc_string(name);
	if (errno == EACCES) {
		error_set(err, "may not read the cgroup %s; run as root or as its owner", name);
		return NULL;
	}
	const char *path = strncmp(name, "0::", 3) == 0 ? name + 3 : name;

	path += strspn(path, "/");
	search_mounts("cgroup2", path, &found);
	bool unified = found.count > 0;

	if (!unified)
		search_mounts("cgroup", path, &found);
	char *folder = unified || found.count == 1 ? vector_shift(&found) : NULL;

	if (!folder && found.count)
		error_set(err, "several cgroup hierarchies have a group %s; give the folder, such as %s", name,
		          (char *)found.items[0]);
	else if (!folder)
		error_set(err,
		          "there is no cgroup %s; give a path as in /proc/PID/cgroup, or a folder in /sys/fs/cgroup",
		          name);
	vector_free_items(&found);
	return folder;
}

/* Ranks the lines of /proc/PID/cgroup by how much they tell. Beside v1 hierarchies, the v2 one can be unused. */
static int rank_hierarchy(const char *controllers, const char *path)
{
	if (strcmp(path, "/") == 0)
		return 1;
	return !*controllers ? 4 : strcmp(controllers, "name=systemd") == 0 ? 3 : 2;
}

bool cgroup_lists_cpu(const char *list)
{
	for (const char *at = list; (at = strstr(at, "cpu")); at++)
		if ((at == list || at[-1] == ',') && strcspn(at, ",") == strlen("cpu"))
			return true;
	return false;
}

bool cgroup_is_within(const char *path, const char *ancestor)
{
	size_t length = strlen(ancestor);

	return strncmp(path, ancestor, length) == 0 && (length == 1 || !path[length] || path[length] == '/');
}

/* These point into the text of /proc/PID/cgroup, and are NULL if it has no such line. */
struct cgroup_paths {
	const char *best, *of_v1_cpu, *of_v2;
};

static struct cgroup_paths parse_paths(char *text)
{
	struct cgroup_paths paths = { 0 };
	int best_rank = 0;

	for (char *line; (line = strsep(&text, "\n"));) {
		strsep(&line, ":");
		const char *controllers = strsep(&line, ":");

		if (!line || *line != '/')
			continue;
		paths.of_v1_cpu = cgroup_lists_cpu(controllers) ? line : paths.of_v1_cpu;
		paths.of_v2 = *controllers ? paths.of_v2 : line;
		if (rank_hierarchy(controllers, line) > best_rank) {
			best_rank = rank_hierarchy(controllers, line);
			paths.best = line;
		}
	}
	/* A process that was put in a CPU cgroup by hand has that one's quota, and not the one of its service. */
	if (paths.of_v1_cpu && !cgroup_is_within(paths.best, paths.of_v1_cpu))
		paths.best = paths.of_v1_cpu;
	return paths;
}

static char *copy_clean(const char *path)
{
	char clean[1024];

	text_copy_clean(clean, sizeof clean, path);
	return alloc_string(clean);
}

char *cgroup_choose_path(char *text)
{
	const char *best = parse_paths(text).best;

	return best ? copy_clean(best) : NULL;
}

char *cgroup_of(pid_t pid)
{
	char text[8192];

	return procfs_read(text, sizeof text, "%d/cgroup", pid) ? cgroup_choose_path(text) : NULL;
}

char *cgroup_cpu_path_of(pid_t pid, const char *cgroup, bool is_v1)
{
	char text[8192];
	struct cgroup_paths paths = parse_paths(procfs_read(text, sizeof text, "%d/cgroup", pid) ? text : NULL);
	const char *path = is_v1 ? paths.of_v1_cpu : paths.of_v2;
	char *present = path ? copy_clean(paths.best) : NULL;
	bool is_still_there = present && strcmp(present, cgroup) == 0;

	free(present);
	return is_still_there ? alloc_string(path) : NULL;
}

static void list_members(const char *folder, struct id_list *list)
{
	FILE *members = open_members(folder);
	char line[32];

	if (!members)
		return;
	while (fgets(line, sizeof line, members))
		id_list_push(list, (pid_t)strtol(line, NULL, 10));
	fclose(members);
}

/* cgroup v2 lists a process outside pfmtop's PID namespace as 0; v1 leaves it out. */
static void list_with_hidden(const char *folder, struct id_list *list)
{
	struct vector folders = { 0 };

	vector_push(&folders, alloc_string(folder));
	VECTOR_EACH (char, path, &folders) {
		DIR *directory = opendir(path);

		if (!directory)
			continue;
		list_members(path, list);
		for (const struct dirent *entry; (entry = readdir(directory));)
			if (entry->d_type == DT_DIR && strcmp(entry->d_name, ".") != 0 &&
			    strcmp(entry->d_name, "..") != 0)
				vector_push(&folders, alloc_format("%s/%s", path, entry->d_name));
		closedir(directory);
	}
	vector_free_items(&folders);
	id_list_sort(list);
}

void cgroup_list_processes(const char *folder, struct id_list *list)
{
	size_t kept = 0;

	list_with_hidden(folder, list);
	for (size_t i = 0; i < list->count; i++)
		if (list->ids[i] > 0)
			list->ids[kept++] = list->ids[i];
	list->count = kept;
}

bool cgroup_has_hidden_processes(const char *folder)
{
	struct id_list members = { 0 };

	list_with_hidden(folder, &members);
	bool has_hidden = id_list_contains(&members, 0);

	id_list_free(&members);
	return has_hidden;
}

char *cgroup_locate_init(void)
{
	char text[8192] = "\n";
	struct vector found = { 0 };
	char *path = procfs_read(text + 1, sizeof text - 1, "1/cgroup") ? strstr(text, "\n0::/") : NULL;

	if (!path)
		return NULL;
	path += strlen("\n0::/");
	path[strcspn(path, "\n")] = '\0';
	search_mounts("cgroup2", path, &found);
	char *folder = vector_shift(&found);

	vector_free_items(&found);
	return folder;
}
