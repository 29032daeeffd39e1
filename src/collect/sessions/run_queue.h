/*
 * Deals with the threads that are waiting for a CPU when an interval ends. The kernel accounts such a wait only once it
 * is over, so without this it would show as time spent blocked.
 */
#pragma once

#include "src/collect/sessions/engine_state.h"

/*
 * Finds the threads that have woken but not yet run, which would be passed over as idle. Call before reading threads.
 * It checks up to 200 idle threads for each second of the interval, in turn; `*position` keeps the place between calls.
 */
void run_queue_find_woken(const struct process_table *table, size_t *position);
/* Gives waits of unknown length a few milliseconds to end; the rest stay in doubt. Call after reading the threads. */
void run_queue_resolve(const struct process_table *table);
