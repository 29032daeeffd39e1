/*
 * Starts the command that pfmtop is to measure. It is forked at once, and waits before exec until its counters are
 * open.
 */
#pragma once

#include <signal.h>
#include <stdint.h>
#include <sys/resource.h>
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
	struct rusage usage; /* Set when launch_has_exited() reaps the command. */
	bool has_other_children; /* launch_has_exited() has met another child of pfmtop, such as an orphan. */
};

/* The moment just before a command's exec, and what its process had used by then. */
struct launch_start {
	uint64_t ns;
	struct rusage usage;
};

/* Forks the command. Call before starting any thread or raising any limit: the command inherits pfmtop's state. */
bool launch_fork(struct launch *launch, const struct launch_setup *setup, struct error *err);
/*
 * Like launch_fork(), for a command that is to be timed. It gets these descriptors as its standard input, output and
 * error, except where one is -1. Call launch_read_start() before launch_confirm().
 */
bool launch_fork_timed(struct launch *launch, const struct launch_setup *setup, const int standard_fds[3],
                       struct error *err);
/* False if the command was killed before it got as far as exec. */
bool launch_read_start(const struct launch *launch, struct launch_start *start);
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
