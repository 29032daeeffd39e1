/* Threads that are waiting for a CPU when an interval ends. The kernel books such a wait only once it is over. */
#pragma once

#include "src/collect/tasks/process_table.h"

/*
 * Before the threads are read: finds those that have woken but not yet run, which would be passed over as idle. It
 * looks at up to 200 idle threads for each second of the interval, in turn; `*turn` keeps the place.
 */
void run_queue_find_woken(struct process_table *roster, size_t *turn);
/* After they are read: gives the waits that are in doubt a few milliseconds to end. The others stay marked. */
void run_queue_resolve(struct process_table *roster);
