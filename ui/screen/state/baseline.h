/* The interval that the user has marked, against which the tables and the list of functions show changes. */
#pragma once

#include "ui/screen/state/sampling_control.h"

/* Zeroed means that nothing is marked. */
struct baseline {
	struct snapshot *snapshot; /* Retained; or NULL. */
	struct profile_range samples;
	unsigned revision; /* Rises whenever the baseline is marked or dropped. */
};

/* Marks the interval that is shown. */
void baseline_mark(struct baseline *baseline, const struct sampling_control *control);
void baseline_drop(struct baseline *baseline);
/*
 * The shown interval's samples beside the baseline's, as a profile to pass to profile_diff_free(). NULL unless both
 * intervals have samples of the profile that is shown.
 */
struct profile *baseline_contrast(const struct baseline *baseline, const struct sampling_control *control);
