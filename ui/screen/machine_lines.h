/*
 * The header's lines on the machine as a whole, at the shown time: its CPUs, memory, forks and pressure, and what
 * measuring costs. They are two lines of text, and a large screen also has a row of charts.
 */
#pragma once

#include "ui/screen/state/timeline.h"
#include "ui/screen/widgets/status_line.h"

bool machine_lines_have_charts(void);
int machine_lines_height(const struct timeline *timeline);
/* Draws from the screen's second line on. Puts the overhead of measuring into `title` if that has more room for it. */
void machine_lines_draw(const struct timeline *timeline, const struct canvas *canvas, struct status_line *title);
