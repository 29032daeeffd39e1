/*
 * Takes the wait statuses of a started command and of the tasks that it creates: their exits, and their ptrace stops
 * while they are traced. With --follow exact, each new task is added to the process table before it runs.
 */
#pragma once

#include "src/collect/probing.h"
#include "src/os/launch.h"

struct child_monitor {
	struct probing *probing;
	struct launch *launch;
	int fd; /* A signalfd that is readable when a child has changed its state. */
	bool has_pending; /* The collector sets this when `fd` is readable. */
	struct task_acct reaped; /* The command's final accounting, once it has exited. */
	/*
	 * With --follow exact: the processes that are still loading libraries, and the tasks held until they have
	 * probes.
	 */
	struct vector loading, held;
};

/* Handles some of the pending wait statuses, and resumes the held tasks that no longer wait for their probes. */
void child_monitor_run(struct child_monitor *monitor);
void child_monitor_close(struct child_monitor *monitor);
