/* pfmtop replay --record: saves the chosen time and processes of a recording as a file of their own, to hand over. */
#pragma once

#include "ui/cli/setup.h"

/* Refuses the options that say how to show a replay. */
bool part_saver_check(const struct options *options, struct error *err);
/* In place of monitor_run(). A part that fails leaves no file. */
bool part_saver_run(struct setup *setup, int *exit_status, struct error *err);
