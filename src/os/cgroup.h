/* The processes of a control group and of those below it. */
#pragma once

#include "src/base/error.h"
#include "src/base/vector.h"

/* The folder of a group named by that folder, or as in /proc/PID/cgroup. The caller frees it. NULL on failure. */
char *cgroup_locate(const char *name, struct error *err);
/* The path of a process's group, clean, for the caller to free; NULL if it cannot be read. */
char *cgroup_of(pid_t pid);
/* Adds to the list and sorts it. */
void cgroup_list_processes(const char *folder, struct id_list *list);
/* The folder of the first process's group in the unified hierarchy, for the caller to free; NULL if there is none. */
char *cgroup_locate_init(void);
/* Whether the group, or one below it, has a process that is outside our PID namespace. */
bool cgroup_has_hidden_processes(const char *folder);
