/* The main job: checks everything that was asked for, then joins the live source to the screen or to a report. */
#pragma once

#include "ui/cli/options.h"

/* Sets the exit status. False, with `err`, if there is a message to print. */
bool monitor_run(struct options *options, int *exit_status, struct error *err);
