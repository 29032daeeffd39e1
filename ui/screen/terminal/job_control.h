/* The screen as a shell's job: stopping, and going on once it is in the foreground again. */
#pragma once

#include "src/model/source.h"
#include "ui/screen/terminal/terminal.h"

/*
 * Each of these returns true once pfmtop has the terminal. False means that it must end without it: a signal says so,
 * or no shell can bring it to the foreground. The source is suspended for as long as pfmtop is stopped.
 */

/* Before the terminal is opened. */
bool job_control_await_foreground(struct source *source);
/* For a pending stop signal. */
bool job_control_stop(struct terminal *terminal, struct source *source);
/* After a SIGCONT that followed SIGSTOP, when the shell may have used the terminal or may still have it. */
bool job_control_continue(struct terminal *terminal, struct source *source);
