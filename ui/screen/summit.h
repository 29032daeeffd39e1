/* Goes to the interval in which the selected column was highest, and from there to the next highest. */
#pragma once

#include "ui/screen/state.h"

/* An action. */
void summit_go(struct screen *screen, int key);
/* Any other key ends the tour, and a search that is under way. */
void summit_forget(struct screen *screen);
/* For a replay's scan. */
void summit_take_update(struct screen *screen, const struct update *update);
