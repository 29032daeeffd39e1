/*
 * Counters of a process's software events and tracepoints that its new threads inherit. They see the threads that are
 * too short to get a session, and stay readable after the process has been reaped.
 */
#pragma once

#include "src/collect/sessions/engine_state.h"

struct inherited_counters;

/*
 * Opens the counters on each thread of the process. `flags` may be SESSION_AT_EXEC. NULL unless every thread got them.
 */
struct inherited_counters *inherited_counters_open(pid_t pid, const struct event_list *events, unsigned flags);
/* Accepts NULL. */
void inherited_counters_close(struct inherited_counters *counters);
/* Closes the descriptors once the process has nothing more to count. The counters then read as nothing. */
void inherited_counters_finish(struct inherited_counters *counters);

/*
 * Adds the new counts to `reading`. Unless `reads_all`, it skips counters that cannot have counted anything. Call
 * before the threads are read.
 */
void inherited_counters_read(struct inherited_counters *counters, const struct session_engine *engine, bool reads_all,
                             struct session_reading *reading);
/* Closes the counters of the events that are not in `to`, which must have no new ones. */
void inherited_counters_drop_events(struct inherited_counters *counters, const struct event_list *from,
                                    const struct event_list *to);

/* The number of threads that the counters were opened on, and of counters on each thread. Both are 0 for NULL. */
size_t inherited_counters_threads(const struct inherited_counters *counters);
unsigned inherited_counters_per_thread(const struct inherited_counters *counters);
