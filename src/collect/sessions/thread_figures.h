/* Works out a thread's figures from looks at it, and adds them to its sheet. */
#pragma once

#include "src/collect/sessions/thread_reading.h"

/* Gives each figure its first state: a true zero where there is a source, and otherwise the reason. */
void thread_figures_begin(struct thread *thread, const struct event_list *events, const struct thread_reading *look);
/*
 * Credits a newborn thread with its life so far. `later` is what the session counted while `look` was taken: the
 * accounting may or may not include it, so it is dropped and marked as missed.
 */
void thread_figures_credit_birth(struct thread *thread, const struct context *watch, const struct thread_reading *look,
                                 const struct session_reading *later);
/* What /proc said of a thread's first moment would pass for its whole life, so it is better left unknown. */
void thread_figures_drop_birth_credit(struct thread *thread, const struct event_list *events,
                                      const struct thread_reading *look);
/* Adds what happened up to `look`. `uncounted_ns` is CPU time that the session's counters did not see. */
void thread_figures_add(struct thread *thread, struct context *watch, const struct thread_reading *look,
                        uint64_t uncounted_ns);
/*
 * For a thread that was waiting for a CPU at its last reading, and for an unknown time. If a moment later it has got
 * one, as `now` and `state` tell, adds that wait and returns true.
 */
bool thread_figures_resolve_wait(struct thread *thread, const struct task_acct *now, char state);
