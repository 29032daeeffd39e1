/* The list in the lower part of the view of calls: the slowest, the latest, or the threads. */
#pragma once

#include "ui/screen/state.h"

/* All three need statistics to show. */
size_t call_rows_count(const struct screen *screen);
/* What stays the same for a row from one update to the next. */
uint64_t call_rows_key(const struct screen *screen, size_t row);
/* With its titles on the first line, and the selected row explained above the key bar. */
void call_rows_draw(struct screen *screen, struct area area);
