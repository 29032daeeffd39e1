/* The command line's side of recording: what it and the plan know of a run, and which files are safe to write. */
#pragma once

#include "src/store/write/recorder.h"
#include "ui/cli/setup.h"

/* Creates the file that --record names. NULL on failure. */
struct recorder *keeping_begin(const struct options *options, const struct setup *setup, bool on_screen,
                               struct error *err);
/* Refuses an output or a config file that is a file of the run's own recording. */
bool keeping_check_output(const struct options *options, const struct setup *setup, struct error *err);
/* The plan may be NULL. */
void keeping_add_plan(struct recorder *recorder, const struct plan *plan, const struct vector *notices,
                      size_t first_new);
