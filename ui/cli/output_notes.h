/*
 * Tells a user at a terminal what would otherwise be silent: that a run goes on until it is ended, and which files it
 * has written. Nothing is said unless standard error is a terminal, so scripts and logs get none of it.
 */
#pragma once

#include "ui/cli/setup.h"

/* Call it once measuring has begun. `fd` is the report's, or negative if there is none to watch. */
void output_notes_begin(const struct setup *setup, int fd);
/* Call it after a command has succeeded. */
void output_notes_end(const struct setup *setup);
