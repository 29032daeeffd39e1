/* The stops and exits of a started command and of what it creates. */
#pragma once

#include "src/collect/tasks/process_table.h"
#include "src/os/launch.h"

struct child_monitor {
	int fd; /* Readable when one has changed. */
	bool are_pending; /* Then call child_monitor_follow(). */
	struct task_acct reaped; /* Of the command, once it has exited. */
	struct vector loading, held; /* Those that step, and those that wait for their probes. Owned. */
};

void child_monitor_follow(struct child_monitor *children, struct process_table *roster, struct launch *launch);
/* Lets the tasks go on that no longer wait for their probes. */
void child_monitor_release(struct child_monitor *children, struct context *watch);
void child_monitor_close(struct child_monitor *children);
