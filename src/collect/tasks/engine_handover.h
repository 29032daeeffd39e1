/*
 * Carries the tasks of the process table from one engine to the next. Each engine allocates its own tasks, so the new
 * one finds them all anew; they then get back their serials and their totals.
 */
#pragma once

#include "src/collect/tasks/process_table.h"

struct engine_handover {
	struct process_table old; /* Only its tasks, its observers and its sum of earlier tasks. */
	uint64_t began_ns;
};

/* Once the old engine has closed, right after the end of an interval: takes the tasks and observers out of the table.
 */
void engine_handover_begin(struct engine_handover *handover, struct process_table *table);
/*
 * Gives the new tasks their old serials and totals, and tells the observers of all threads. Call once the new engine
 * has opened. `from` is the old tasks' event list.
 */
void engine_handover_finish(struct engine_handover *handover, struct process_table *table,
                            const struct event_list *from);
