/*
 * A thread's life in the session engine. Each measurement has three steps: read the kernel (thread_reading.h), work out
 * the figures (thread_figures.h), and decide on the counters (counter_policy.h).
 */
#pragma once

#include "src/collect/sessions/engine_state.h"

/*
 * Whether a task's whole life so far belongs to the present interval. `birth_ns` is 0 if it is not known. No task that
 * the engine finds as it opens is newborn, however young.
 */
bool counted_thread_is_newborn(const struct session_engine *engine, uint64_t birth_ns, uint64_t start_ticks);

/*
 * Adds a thread to its process and starts counting; NULL if it is gone or exiting. A newborn thread is credited with
 * what the kernel has accounted since its birth.
 */
struct counted_thread *counted_thread_add(struct session_engine *engine, struct counted_process *process,
                                          const struct new_task *found);
/* `exited` is false for a thread that has only left the target. */
void counted_thread_end(struct counted_thread *thread, struct session_engine *engine, bool exited);

/* Adds what happened since the last reading, and notices an exit. `has_hung_up` says that its session has hung up. */
void counted_thread_measure(struct counted_thread *thread, struct session_engine *engine, bool has_hung_up);
/* Drops what was measured so far, and ends a thread that has gone. */
void counted_thread_restart(struct counted_thread *thread, struct session_engine *engine);
/* Moves the thread's counters and baseline to the context's events, which have changed from `from`. */
void counted_thread_switch(struct counted_thread *thread, struct session_engine *engine, const struct event_list *from);
