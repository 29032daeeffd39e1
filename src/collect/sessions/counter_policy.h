/*
 * The third step of measuring a thread: deciding which counters it has, as the budget and the descriptors allow.
 *
 * A thread that would pay too much for its counters is reduced: it keeps only those of the events that are counted in
 * full, which the budget does not limit. Its other figures come from /proc, or from counting windows. Users see a
 * reduced thread as "spared", unless all the events are counted in full, so that it has lost none of their counters.
 */
#pragma once

#include "src/collect/sessions/engine_state.h"

/*
 * Gives a new thread its session. The thread is reduced from the start if its past, or for a newborn its process's
 * past, shows that it could not afford counters: even counters that are closed at once leave a cost (see overhead.h).
 */
void counter_policy_start(struct counted_thread *thread, struct session_engine *engine, bool is_newborn,
                          bool is_running);
/* Closes the thread's session and ends its reduction. */
void counter_policy_stop(struct counted_thread *thread, struct session_engine *engine);
/* Moves the thread's counters to the context's events, which have changed from `from`. */
void counter_policy_switch(struct counted_thread *thread, struct session_engine *engine, const struct event_list *from);

/* The part of the thread's overhead since its last reading that reducing it would have saved. Makes no system call. */
double counter_policy_avoidable_cost_ns(const struct counted_thread *thread, const struct session_engine *engine);
/*
 * Charges the process with what counters have cost the thread between its baseline and `reading`. `window_coverage` is
 * the share of that time which a counting window covered.
 */
void counter_policy_charge(struct counted_thread *thread, struct session_engine *engine,
                           const struct thread_reading *reading, double window_coverage);
/* After a reading that added `cpu_ns` in `wall_ns`: reduces the thread, or gives it the counters that it lacks. */
void counter_policy_review(struct counted_thread *thread, struct session_engine *engine, double cpu_ns,
                           uint64_t wall_ns);
/* Takes the descriptors of an idle thread if others are waiting for some. Returns whether it did. */
bool counter_policy_yield(struct counted_thread *thread, struct session_engine *engine);

/* These take all counters off a thread for a pause of the engine, and put them back. Pause right after a reading. */
void counter_policy_pause(struct counted_thread *thread, struct session_engine *engine);
void counter_policy_resume(struct counted_thread *thread, struct session_engine *engine);
