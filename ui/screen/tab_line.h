/* The header's line with the tabs, the path to what is shown, and how many threads are counted. */
#pragma once

#include "ui/screen/view.h"

void tab_line_draw(const struct screen *screen, const struct heading *heading, int y);
/* Shows the tab at this column, if there is one. */
void tab_line_click(struct screen *screen, const struct heading *heading, int x);
