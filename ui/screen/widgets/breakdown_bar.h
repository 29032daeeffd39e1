/* Draws a task's top-down shares as a stacked bar. Each share has its own character as well as its own colour. */
#pragma once

#include "ui/screen/widgets/chart.h"
#include "ui/table/breakdown.h"

/* These draw nothing unless the breakdown is known. */
void breakdown_bar_draw(const struct canvas *canvas, struct chart_box box, const struct breakdown *breakdown);
/* Fills a line with the bar, and the shares' names and figures in its colours. */
void breakdown_bar_draw_line(const struct canvas *canvas, int y, const struct breakdown *breakdown);
