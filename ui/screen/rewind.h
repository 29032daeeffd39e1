/* Which interval is shown: the newest, or one of the past, from the history or from a recording. */
#pragma once

#include "ui/screen/state.h"

/* Actions. */
void rewind_freeze(struct screen *screen, int key);
void rewind_step(struct screen *screen, int key);
void rewind_to_end(struct screen *screen, int key);
void rewind_change_speed(struct screen *screen, int key);

/* As timestamp_parse() takes it. */
void rewind_to_time(struct screen *screen, const char *text);
/* By a snapshot's end, or in a replay by its number. */
void rewind_to_interval(struct screen *screen, uint64_t end_ns, uint64_t number);
/* Follows the newest interval again. */
void rewind_resume(struct screen *screen);

/* For a replay's jumps and pauses. */
void rewind_take_update(struct screen *screen, const struct update *update);
