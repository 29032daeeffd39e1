/*
 * Finds out where a command will have its code and data. It starts the command under ptrace with its addresses not
 * randomized, stops it once its libraries are mapped, and kills it before it has run any code of its own. A later start
 * with `fixes_addresses` has the same layout. Use it before any other child of pfmtop exists.
 */
#pragma once

#include "src/os/launch.h"

/* On success, `trial->pid` is stopped, and can be read in /proc until trial_start_end(). */
bool trial_start_begin(struct launch *trial, char **command, struct error *why);
/* Whether the trial's addresses are indeed not randomized. */
bool trial_start_has_fixed_addresses(const struct launch *trial);
void trial_start_end(struct launch *trial);
