/*
 * The header's lines for the past and for a replay: the target's CPU use over all the time that the screen can go to,
 * marks for the findings, the gaps and the shown time, and the nearest finding in words. The keys that move along
 * them are here too.
 */
#pragma once

#include "ui/screen/view.h"

extern const struct key_group strip_keys;

/* 0 in the present, and on a short screen. */
int strip_lines_height(const struct screen *screen);
void strip_lines_draw(const struct screen *screen, int top);
/* The finding that is nearest to the shown time; NULL if there is none, or no strip. */
const struct logged_finding *strip_lines_finding(const struct screen *screen);
void strip_lines_draw_finding(const struct screen *screen, const struct logged_finding *finding, int y);
/* `line` counts from the first of these lines. */
void strip_lines_click(struct screen *screen, int line, int x);
/* Moves the shown time by one column: forward for 1, and back for -1. */
void strip_lines_move(struct screen *screen, int direction);
