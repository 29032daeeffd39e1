/* Finds the tasks that a target means, at the start and as they are born, without listing /proc each time. */
#pragma once

#include "src/base/error.h"
#include "src/live/roster.h"

struct finder;

/* Adopts what the target means now. `command` is the started command's id, if any. */
struct finder *finder_start(struct roster *roster, pid_t command, struct error *err);
void finder_free(struct finder *finder);

/* Looks at the ids that were handed out since the last look. */
void finder_probe(struct finder *finder);
/* Whether finder_probe() must be called every few milliseconds, because no session would tell of a birth. */
bool finder_must_poll(const struct finder *finder);
/* Once an interval: probes, and now and then lists everything. */
void finder_refresh(struct finder *finder);
/* After that: lets go of the processes that have left the target's user or cgroup. */
void finder_dismiss(struct finder *finder);
