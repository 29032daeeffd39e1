/* Routes keys and mouse events to the open prompt, the shown view or its actions. */
#pragma once

#include "ui/screen/screen_state.h"

/* Handles all the input that is waiting on the terminal. */
void input_read(struct screen *screen);
/* Handles one key, coded as in keys.h. Call screen_state_prepare() before and after. */
void input_take_key(struct screen *screen, int key);
