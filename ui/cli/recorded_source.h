/*
 * The source of a run that is recorded. It adds to the recording what no front end asks for: the findings and, for a
 * flight recorder, a thin profile in the background whenever the front end takes none of its own.
 */
#pragma once

#include "src/store/write/recorder.h"
#include "ui/cli/setup.h"

/*
 * The background profile: the run's own if there is no front end to show it, and otherwise a thin one. Its id is 0 if
 * this machine cannot take it, and a notice then says why.
 */
struct sampling recorded_source_choose_sampling(struct setup *setup, bool is_quiet);
/* Starts the recorder on the live source. `is_in_background` says whether that has begun with `background`. */
struct source *recorded_source_open(struct recorder *recorder, struct source *live, const struct sampling *background,
                                    bool is_in_background);
