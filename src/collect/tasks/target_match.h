/* What a target means at this moment. These keep no state, so any thread may ask. */
#pragma once

#include "src/base/error.h"
#include "src/model/target.h"

/* Whether the target's ids and its cgroup exist. */
bool target_match_check(const struct target *target, struct error *err);
/* Whether a process belongs to the target by its name or its user. */
bool target_match_matches(const struct target *target, pid_t pid);
/* Adds the processes that have this name. */
void target_match_list_by_name(const char *name, struct id_list *pids);
