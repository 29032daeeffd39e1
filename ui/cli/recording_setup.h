/* Sets up the recorder of --record for a live run. */
#pragma once

#include "src/store/write/recorder.h"
#include "ui/cli/setup.h"

/* Creates the file or the folder, and notes in it how the run is shown. NULL on failure. */
struct recorder *recording_setup_create(const struct setup *setup, struct error *err);
/* Tells the recorder of a plan, which may be NULL: its metrics, and the notices from `first_new` on. */
void recording_setup_add_plan(struct recorder *recorder, const struct plan *plan, const struct vector *notices,
                              size_t first_new);
/* Refuses an output or a config file that is one of the files of the run's own recording, or of the replayed one. */
bool recording_setup_protect(const struct setup *setup, struct error *err);
