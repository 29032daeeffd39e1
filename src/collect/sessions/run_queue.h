/*
 * Deals with the threads that are waiting for a CPU when an interval ends. The kernel accounts such a wait only once it
 * is over, so without this it would show as time spent blocked.
 */
#pragma once

#include "src/collect/sessions/engine_state.h"

/*
 * Before the threads are read: finds those that have woken but not yet run, which would be passed over as idle. It
 * checks up to 200 idle threads for each second of the interval, in turn; `*position` keeps the place between calls.
 */
void run_queue_find_woken(const struct process_table *table, size_t *position);
/* After they are read: gives the waits of unknown length a few milliseconds to end. The others stay marked. */
void run_queue_resolve(const struct process_table *table);
