/* The ways from one view of a profile to another. */
#pragma once

#include "ui/screen/state.h"

/* Actions. */
void drill_annotate(struct screen *screen, int key);
void drill_flame(struct screen *screen, int key);
void drill_back(struct screen *screen, int key);

/* To a function's relatives, to a line in its code, or to the functions of a module, a thread or a datum. */
void drill_open_row(struct screen *screen, const struct hotspot *row);
