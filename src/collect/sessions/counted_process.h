/*
 * A process's life in the session engine. Measuring it reads the process's own totals first, and then those of its
 * threads that have run. An idle process costs no system call if its threads' sessions are mapped.
 */
#pragma once

#include "src/collect/sessions/engine_state.h"

/*
 * Adds a task to the process table, and also its process and the process's other threads if they are new. False if the
 * task is gone.
 */
bool counted_process_add_task(struct session_engine *engine, const struct new_task *found);
/* `exited` is false for a process that has only left the target. */
void counted_process_end(struct counted_process *process, struct session_engine *engine, bool exited);

/* Reads the process if it may have run, or if `is_forced`, and notices its end. */
void counted_process_measure(struct counted_process *process, struct session_engine *engine, bool is_forced);
/* Reads one thread at its exit or exec. True if it was the last, and its process is still freeing its memory. */
bool counted_process_measure_thread(struct counted_thread *thread, struct session_engine *engine, bool has_hung_up);
/* Drops what was measured so far, in this interval too. */
void counted_process_restart(struct counted_process *process, struct session_engine *engine);

/* What a process would have saved since its threads' last readings, had they been reduced (see counter_policy.h). */
struct unread_cost {
	double cost_ns;
	/*
	 * Some thread has paid more than the budget's share of its wall time, even if the process as a whole has not.
	 */
	bool slows_a_thread;
	bool has_uncounted_thread; /* Some thread is spared or paused, and so lacks counters. */
};

/* Estimates the cost from the sessions' mapped pages, without a system call. */
struct unread_cost counted_process_unread_cost(const struct counted_process *process,
                                               const struct session_engine *engine);
