/* A started command: forked at once, then held before exec until its counters are in place. */
#pragma once

#include <signal.h>
#include <sys/types.h>

#include "src/base/error.h"

struct launch_setup {
	char **command;
	sigset_t signal_mask; /* The one that we were started with. */
	/* If not -1, replaces those of its outputs that are terminals; the command then leaves our terminal alone. */
	int output_fd;
};

struct launch {
	const char *name;
	pid_t pid;
	int gate_fd; /* Readable once the released command has started or failed to. */
	int exit_status; /* As a shell gives it; -1 until the command has been reaped. */
};

/* Call before starting any thread or raising any limit: the command inherits what we have now. */
bool launch_fork(struct launch *launch, const struct launch_setup *setup, struct error *err);
/* Lets it call exec. From now on its orphans become our children. */
void launch_release(struct launch *launch);
/* Once `gate_fd` is readable: whether exec succeeded. Closes that descriptor. */
bool launch_confirm(struct launch *launch, struct error *err);
/* Reaps a command that never started. */
void launch_abandon(struct launch *launch);

/* Sets `exit_status` from a status as waitpid() gives it. */
void launch_record_exit(struct launch *launch, int wait_status);
/* Reaps it and its orphans if they have exited, without blocking. */
bool launch_has_exited(struct launch *launch);
