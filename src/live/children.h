/* The stops and exits of a started command and of what it creates. */
#pragma once

#include "src/kernel/launch.h"
#include "src/live/roster.h"

struct children {
	int fd; /* Readable when one has changed. */
	bool are_pending; /* Then call children_follow(). */
	struct usage reaped; /* Of the command, once it has exited. */
	struct vector loading, held; /* Those that step, and those that wait for their probes. Owned. */
};

void children_follow(struct children *children, struct roster *roster, struct launch *launch);
/* Lets the tasks go on that no longer wait for their probes. */
void children_release(struct children *children, struct watch *watch);
void children_close(struct children *children);
