/* What becomes of a started command once it is no longer measured. A launch whose pid is 0 has no command. */
#pragma once

#include "src/os/launch.h"

/* Waits in the foreground, as any other wrapper would. Gives the signal that cut the wait short, or 0. */
int child_exit_wait(struct launch *launch, int signal_fd);
/* The status that pfmtop exits with. */
int child_exit_status(struct launch *launch, int stop_signal);
/* Says so if the command was still running then. */
void child_exit_tell(const struct launch *launch);
