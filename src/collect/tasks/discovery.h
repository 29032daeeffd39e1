/* Finds the tasks that a target means, at the start and as they are born, without listing /proc each time. */
#pragma once

#include "src/base/error.h"
#include "src/collect/tasks/process_table.h"

struct discovery;

/* Adopts what the target means now. `command` is the started command's id, if any. */
struct discovery *discovery_start(struct process_table *roster, pid_t command, struct error *err);
void discovery_free(struct discovery *finder);

/* Looks at the ids that were handed out since the last look. */
void discovery_probe(struct discovery *finder);
/* Whether discovery_probe() must be called every few milliseconds, because no session would tell of a birth. */
bool discovery_must_poll(const struct discovery *finder);
/* Once an interval: probes, and now and then lists everything. */
void discovery_refresh(struct discovery *finder);
/* After that: lets go of the processes that have left the target's user or cgroup. */
void discovery_dismiss(struct discovery *finder);
