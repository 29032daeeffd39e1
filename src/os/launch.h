/*
 * Starts the command that pfmtop is to measure. It is forked at once, and waits before exec until its counters are
 * open.
 */
#pragma once

#include <signal.h>
#include <sys/types.h>

#include "src/base/error.h"

struct launch_setup {
	char **command;
	sigset_t signal_mask; /* The mask that pfmtop was started with. */
	/*
	 * Unless it is -1, replaces the command's stdout and stderr where they are terminals, to keep it off the
	 * screen.
	 */
	int output_fd;
	bool fixes_addresses; /* Turns off the randomization of addresses, as a debugger does. */
};

struct launch {
	const char *name;
	pid_t pid;
	int gate_fd; /* Readable once the released command's exec has succeeded or failed. */
	int exit_status; /* The command's exit status as a shell gives it; -1 until it is reaped. */
};

/* Forks the command. Call before starting any thread or raising any limit: the command inherits pfmtop's state. */
bool launch_fork(struct launch *launch, const struct launch_setup *setup, struct error *err);
/* Lets the command call exec. From now on its orphans become pfmtop's children. */
void launch_release(struct launch *launch);
/* Returns whether exec succeeded, and closes `gate_fd`. Call once that is readable. */
bool launch_confirm(struct launch *launch, struct error *err);
/* Reaps a command that never started. */
void launch_abandon(struct launch *launch);

/* Sets `exit_status` from a status as waitpid() gives it. */
void launch_record_exit(struct launch *launch, int wait_status);
/* Reaps the command and its orphans if they have exited, without blocking. Returns whether the command has exited. */
bool launch_has_exited(struct launch *launch);
