/* What to tell the user when no process belongs to the target. It reads /proc, and any thread may call it. */
#pragma once

#include "src/base/error.h"
#include "src/model/target.h"

/* The notice that a run begins with if no process has this name. */
void absent_target_announce(const char *name, struct error *notice);
/* Whether the target is one that processes may join later: names, a user or a cgroup. */
bool absent_target_is_possible(const struct target *target);
/* Why a run of such a target has measured nothing, if it has seen no task. */
void absent_target_explain(const struct target *target, struct error *why);
