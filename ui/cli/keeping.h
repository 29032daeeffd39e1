/* Tells a recorder what the command line and the plan know of a run. */
#pragma once

#include "src/store/recorder.h"
#include "ui/cli/setup.h"

/* Creates the file that --record names. NULL on failure. */
struct recorder *keeping_begin(const struct options *options, const struct setup *setup, bool on_screen,
                               struct error *err);
/* The plan may be NULL. */
void keeping_add_plan(struct recorder *recorder, const struct plan *plan, const struct vector *notices,
                      size_t first_new);
