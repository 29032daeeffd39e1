/* The keys that change how the figures are shown, and not what is measured. */
#pragma once

#include "ui/screen/state.h"

void adjust_sort(struct screen *screen, int key);
void adjust_order(struct screen *screen, int key);
void adjust_threads(struct screen *screen, int key);
void adjust_idle(struct screen *screen, int key);
void adjust_command_lines(struct screen *screen, int key);
void adjust_mode(struct screen *screen, int key);
void adjust_lens(struct screen *screen, int key);
void adjust_foreign(struct screen *screen, int key);
