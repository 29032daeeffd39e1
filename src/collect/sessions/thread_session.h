/*
 * Opens, changes and closes a thread's perf session, and keeps account of the descriptors, the locked memory and the
 * epoll registration that go with it. counter_policy.h decides when.
 */
#pragma once

#include "src/collect/sessions/engine_state.h"

/*
 * Opens a session with all the events, unless the engine is paused or the thread is reduced. Where descriptors are
 * short, a thread that `is_running` comes first; an idle one gets only a clock, and in the end nothing.
 */
void thread_session_open(struct counted_thread *thread, struct session_engine *engine, bool is_running);
/* Closes the session, either for good or before thread_session_open() opens a new one. */
void thread_session_close(struct counted_thread *thread, struct session_engine *engine);
/*
 * Closes the session of a thread that lives on. From the last reading on, its figures come from /proc, and its new
 * tasks are found by polling.
 */
void thread_session_hand_over_to_proc(struct counted_thread *thread, struct session_engine *engine);

/* Moves an open session to the context's events, which have changed from `from`. */
void thread_session_switch(struct counted_thread *thread, struct session_engine *engine, const struct event_list *from);
/* Leaves the thread only the counters of `kept`, without a clock or a mapped page. /proc takes over the rest. */
void thread_session_strip(struct counted_thread *thread, struct session_engine *engine, const struct event_list *from,
                          const struct event_list *kept);
/* Gives a stripped thread a full session again. */
void thread_session_restore(struct counted_thread *thread, struct session_engine *engine);

/*
 * Whether the thread may have run since its last reading. A mapped session tells that without a system call; other
 * threads are checked only if `process_ran`.
 */
bool thread_session_may_have_run(const struct counted_thread *thread, bool process_ran);
/*
 * Call before a thread that may be running loses counters. Takes the baseline of their figures from /proc, and adds to
 * the row what they have counted from the last reading up to that baseline.
 */
void thread_session_catch_up(struct counted_thread *thread, const struct event_list *events);
