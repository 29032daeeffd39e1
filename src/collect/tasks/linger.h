/* Which of the tasks that have exited stay on the screen's list. */
#pragma once

#include "src/collect/row_builder.h"

/*
 * Sets `expired` on each of `ended`, a list of sheets in order of birth, which it reorders. The newest stay for
 * ROW_LINGER_NS, and those that used the most CPU time stay for the totals. A report needs none to stay.
 */
void linger_choose(struct vector *ended, bool is_detailed, uint64_t now_ns);
