/* The hottest functions of the thread in the detail view. */
#pragma once

#include "ui/screen/state.h"

void hottest_prepare(struct screen *screen);
/* The first line is the titles. */
void hottest_draw(struct screen *screen, struct area area);
