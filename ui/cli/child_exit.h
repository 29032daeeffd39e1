/*
 * Waits for the command that pfmtop has started, once it is no longer measured, and gives pfmtop's exit status. A
 * launch whose pid is 0 means that no command was started.
 */
#pragma once

#include "src/os/launch.h"

/* Waits for the command to exit, as time(1) would. Returns the signal that cut the wait short, or 0. */
int child_exit_wait(struct launch *launch, int signal_fd);
/* The status that pfmtop exits with: the command's if it has exited, else 128 + `stop_signal` if set, else 0. */
int child_exit_status(struct launch *launch, int stop_signal);
/* Prints a line if the command was still running at child_exit_status(). */
void child_exit_tell(const struct launch *launch);
