/*
 * The lines above the body: the title, the machine's figures, alerts, the tabs, what the counters lack, and a banner
 * that says why the figures are not simply those of the present moment. The shown view supplies its own words in a
 * `struct heading`.
 */
#pragma once

#include "ui/screen/view.h"

int header_height(const struct view *view);
void header_draw(const struct view *view);
/* Shows the tab that was clicked, if any. */
void header_click(struct screen *screen, int y, int x);
