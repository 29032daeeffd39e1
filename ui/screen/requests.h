/* Starts, changes and ends sampling. A request that fails says why, and leaves things as they were. */
#pragma once

#include "ui/screen/state.h"

/* Actions. */
void requests_profile_selection(struct screen *screen, int key);
void requests_restart(struct screen *screen, int key);
void requests_zero(struct screen *screen, int key);
void requests_end(struct screen *screen, int key);
void requests_next_policy(struct screen *screen, int key);
/* With o, between waits and the clock; with D, between data and the clock. */
void requests_toggle_kind(struct screen *screen, int key);

/* The task that is selected, or the whole target. */
struct task requests_selected_task(const struct screen *screen);
/* Both show the profile. One of the rate and the period is 0. */
void requests_sample_event(struct screen *screen, const char *name);
void requests_set_rate(struct screen *screen, uint64_t frequency, uint64_t period);
/* When the user goes back from the profile to the tasks. */
void requests_leave(struct screen *screen);
/* Before each frame: samples the thread of the detail view, for as long as that is open. */
void requests_follow_view(struct screen *screen);

/* For updates of a profile, a refusal or code. */
void requests_take_update(struct screen *screen, struct update *update);
