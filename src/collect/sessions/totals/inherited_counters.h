/*
 * Counters of a process's software events and tracepoints that its new threads inherit. They see the threads that are
 * too short to get a session, and stay readable after the process has been reaped.
 */
#pragma once

#include "src/collect/sessions/engine_state.h"

struct inherited_counters;

/* Opens them on each thread that the process has. `flags` may be SESSION_AT_EXEC. NULL unless all were covered. */
struct inherited_counters *inherited_counters_open(pid_t pid, const struct event_list *events, unsigned flags);
/* Takes NULL. */
void inherited_counters_close(struct inherited_counters *counters);
/* Closes the descriptors once the process has nothing more to count. The counters then read as nothing. */
void inherited_counters_finish(struct inherited_counters *counters);

/* Call before the threads are read. Unless `reads_all`, it passes over counters that cannot have counted anything. */
void inherited_counters_read(struct inherited_counters *counters, const struct session_engine *engine, bool reads_all,
                             struct session_reading *reading);
/* Closes the counters of the events that are not in `to`, which must have no new ones. */
void inherited_counters_drop_events(struct inherited_counters *counters, const struct event_list *from,
                                    const struct event_list *to);

/* On how many threads they were opened, and how many counters each thread carries. Both are 0 for NULL. */
size_t inherited_counters_threads(const struct inherited_counters *counters);
unsigned inherited_counters_per_thread(const struct inherited_counters *counters);
