/*
 * Counts a reduced thread (see counter_policy.h) for a part of the time. The events that /proc lacks get a session for
 * a short window, which may cost half of the budget. Their counts are then scaled up to the thread's whole CPU time.
 */
#pragma once

#include "src/collect/sessions/engine_state.h"

/* Opens a window if the thread's credit pays for one that is long enough. The thread used `cpu_ns` in `wall_ns`. */
void counting_window_begin(struct counted_thread *thread, struct session_engine *engine, double cpu_ns,
                           uint64_t wall_ns);
/* Closes the windows whose time is up. Returns when the next one ends, or NEVER. */
uint64_t counting_window_end_due(struct session_engine *engine);
/*
 * Ends the thread's window, and puts its scaled counts into `reading`; or unknown ones if it had none. Returns the
 * share of the thread's CPU time since its baseline that the window covered.
 */
double counting_window_take(struct counted_thread *thread, struct session_engine *engine,
                            struct thread_reading *reading);
/* Discards the thread's window, if it has one. */
void counting_window_drop(struct counted_thread *thread, struct session_engine *engine);

/* Scales up what a window of `counted_ns` saw to the thread's CPU time `ran`, which it used in `wall_ns`. */
struct count counting_window_scale(struct count seen, uint64_t counted_ns, struct count ran, uint64_t wall_ns);
