/* Finds cgroups in the v1 and v2 hierarchies, and lists the processes in a cgroup and in those below it. */
#pragma once

#include "src/base/error.h"
#include "src/base/vector.h"

/*
 * Finds the folder of a cgroup, given either that folder or a path as in /proc/PID/cgroup. The caller frees the result.
 * NULL on failure.
 */
char *cgroup_locate(const char *name, struct error *err);
/* The path of a process's cgroup as printable text, for the caller to free; NULL if it cannot be read. */
char *cgroup_of(pid_t pid);
/*
 * The process's path in the hierarchy that has the CPU controller, byte for byte, for the caller to free. NULL if the
 * process is gone, or cgroup_of() would not give `cgroup` any more.
 */
char *cgroup_cpu_path_of(pid_t pid, const char *cgroup, bool is_v1);
/* Like cgroup_of(), but from the text of /proc/PID/cgroup, which this overwrites. */
char *cgroup_choose_path(char *text);
/* Whether a list of controllers or mount options, such as "cpu,cpuacct", has the CPU controller. */
bool cgroup_lists_cpu(const char *list);
/* Whether `path` is `ancestor` or lies below it. */
bool cgroup_is_within(const char *path, const char *ancestor);
/* Adds the pids in a cgroup and below it to the list, and sorts the list. */
void cgroup_list_processes(const char *folder, struct id_list *list);
/* The folder of the v2 cgroup of pid 1, for the caller to free; NULL if there is none. */
char *cgroup_locate_init(void);
/* Whether the cgroup, or one below it, has a process that is outside pfmtop's PID namespace. */
bool cgroup_has_hidden_processes(const char *folder);
