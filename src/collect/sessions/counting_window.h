/*
 * Counting a spared thread for a part of the time. The events that /proc lacks get a session for a window that half of
 * the budget pays for, and their counts are scaled up by CPU time.
 */
#pragma once

#include "src/collect/sessions/thread_reading.h"

/*
 * Opens a window now if the thread has earned one that is long enough. `cpu_ns` is what it used in the `wall_ns` before
 * its last reading.
 */
void counting_window_begin(struct thread *thread, struct context *watch, double cpu_ns, uint64_t wall_ns);
/* Ends the windows that are due. Returns when the next one is. */
uint64_t counting_window_end_due(struct context *watch);
/*
 * Gives a look at a spared thread the scaled counts of its window, or unknown ones if it had none. `ran` is the CPU
 * time since the look before. Returns the share of that which the window covered.
 */
double counting_window_take(struct thread *thread, struct context *watch, struct count ran,
                            struct thread_reading *look);
/* Forgets the thread's window, if it has one. */
void counting_window_drop(struct thread *thread, struct context *watch);
