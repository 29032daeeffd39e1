/*
 * The lines above the body: the title, the machine's figures, the strip of the past, the tabs, one line for alerts or
 * for what the counters lack, and a banner that says why the figures are not simply those of the present moment. The
 * shown view supplies its own words in a `struct heading`.
 */
#pragma once

#include "ui/screen/view.h"

int header_height(const struct view *view);
void header_draw(const struct view *view);
bool header_is_on_strip(const struct screen *screen, int y);
/* Shows the tab, or goes to the time, that was clicked. */
void header_click(struct screen *screen, int y, int x);
