/* Shell job control: stops pfmtop, as on Ctrl-Z, and takes the terminal again once pfmtop is back in the foreground. */
#pragma once

#include "src/model/source.h"
#include "ui/screen/terminal/terminal.h"

/*
 * Each function here returns true once pfmtop has the terminal. False means that pfmtop must exit instead: a signal
 * asks it to, or no shell can bring it to the foreground. The source is suspended while pfmtop is stopped.
 */

/* Call before the terminal is opened. */
bool job_control_await_foreground(struct source *source);
/* Call when a stop signal is pending. */
bool job_control_stop(struct terminal *terminal, struct source *source);
/* Call on a SIGCONT that followed SIGSTOP: the shell may have used the terminal meanwhile, or may still have it. */
bool job_control_continue(struct terminal *terminal, struct source *source);
