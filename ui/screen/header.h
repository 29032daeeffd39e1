/* The lines above the body: the machine, the tabs, and what the user must know about the figures. */
#pragma once

#include "ui/screen/state.h"

int header_height(const struct screen *screen);
void header_draw(const struct screen *screen);
/* Acts on a click above the body. */
void header_click(struct screen *screen, int y, int x);
