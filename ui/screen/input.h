/* From the keyboard and the mouse to prompts, actions and views. */
#pragma once

#include "ui/screen/state.h"

/* Handles all the input that is waiting. */
void input_read(struct screen *screen);
