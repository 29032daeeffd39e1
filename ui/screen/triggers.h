/* Begins and ends the measuring of calls from the screen, and takes what comes of it. */
#pragma once

#include "ui/screen/state.h"

/* Actions. */
void triggers_on_selection(struct screen *screen, int key);
void triggers_restart(struct screen *screen, int key);
void triggers_end(struct screen *screen, int key);
void triggers_next_listing(struct screen *screen, int key);

void triggers_on_names(struct screen *screen, const char *names);
/* For the trigger that the source began with. */
void triggers_adopt(struct screen *screen, const struct call_request *request);
void triggers_leave(struct screen *screen);
/* Begins anew if the events have changed. Call it before each frame. */
void triggers_follow_plan(struct screen *screen);
void triggers_take_update(struct screen *screen, struct update *update);
void triggers_free(struct caller *caller);
