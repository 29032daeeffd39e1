/*
 * The front end of a flight recorder that has no screen and was not asked to print. It says only what goes wrong, on
 * standard error, so that it fills no log.
 */
#pragma once

#include "ui/cli/setup.h"

bool quiet_run_applies(const struct setup *setup);
/* Returns at the end of the run, with the signal that has ended it or 0. Sets `refusal` if the calls were refused. */
int quiet_run(const struct setup *setup, struct source *source, int signal_fd, struct outcome *outcome,
              struct error *refusal);
