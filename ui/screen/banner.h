/* The lines under the header that say why the figures are not simply those of the present moment. */
#pragma once

#include "ui/screen/state.h"

/* Adds owned lines. */
void banner_compose(const struct screen *screen, struct vector *lines);
