/* The stops and exits of a started command and of what it creates. */
#pragma once

#include "src/kernel/launch.h"
#include "src/live/roster.h"

struct children {
	int fd; /* Readable when one has changed. */
	bool are_pending; /* Then call children_follow(). */
	struct usage reaped; /* Of the command, once it has exited. */
};

void children_follow(struct children *children, struct roster *roster, struct launch *launch);
