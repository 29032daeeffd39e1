/* Checks a target against the tasks that exist at this moment. It keeps no state, so any thread may call it. */
#pragma once

#include "src/base/error.h"
#include "src/model/target.h"

/* Whether the target's ids, CPUs or cgroup exist and can be seen. */
bool target_match_check(const struct target *target, struct error *err);
/* Whether a process belongs to the target by its name or its user, or because the target is the whole machine. */
bool target_match_process(const struct target *target, pid_t pid);
/* Adds the processes that have this name to `pids`. */
void target_match_list_by_name(const char *name, struct id_list *pids);
