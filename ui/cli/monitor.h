/*
 * Carries a run out: joins its source, which is live or a replay, to the screen or to a report. It also starts the
 * command that follows --, and the recorder of --record. Main thread only.
 */
#pragma once

#include "ui/cli/setup.h"

/* Returns when the run has ended, and sets the exit status. False, with `err`, if there is a message to print. */
bool monitor_run(struct setup *setup, int *exit_status, struct error *err);
