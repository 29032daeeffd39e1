/* The interval against which the tables and the list of functions show what has changed. */
#pragma once

#include "ui/screen/state.h"

/* Actions. */
void baseline_mark(struct screen *screen, int key);
void baseline_drop(struct screen *screen, int key);

/* The shown interval's samples beside the baseline's, for profile_diff_free(). NULL unless both are of this profile. */
struct profile *baseline_contrast(const struct screen *screen);
