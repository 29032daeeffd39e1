/*
 * Finds the target's tasks, at the start and as they are born, and has the engine add them to the process table. It
 * avoids listing /proc: the kernel hands out ids in order, so only those since the last one need to be looked up.
 */
#pragma once

#include "src/collect/tasks/process_table.h"

struct discovery;

/* Adds the tasks that exist now. `command` is the pid of a started command, or 0. NULL on failure. */
struct discovery *discovery_start(struct process_table *table, pid_t command, struct error *err);
void discovery_free(struct discovery *discovery);

/* Looks up the ids that were handed out since the last call. */
void discovery_poll(struct discovery *discovery);
/* Once an interval: polls, and every few seconds lists /proc for processes that have joined the target. */
void discovery_refresh(struct discovery *discovery);
/* Drops the processes that have left the target's user or cgroup. Call after discovery_refresh(). */
void discovery_drop_leavers(struct discovery *discovery);
