/*
 * A process's software events and tracepoints, counted by counters that its new threads inherit. They see threads too
 * short for a session of their own, in the sessions' scope, and stay readable after the process has been reaped.
 */
#pragma once

#include "src/collect/sessions/thread.h"

struct inherited_counters;

/* `flags` may be SESSION_AT_EXEC. NULL unless every thread could be covered. */
struct inherited_counters *inherited_counters_open(pid_t pid, const struct event_list *events, unsigned flags);
void inherited_counters_close(struct inherited_counters *tally);
/* Before the threads are read. Unless `all` is set, it passes over those that cannot have added anything. */
void inherited_counters_read(struct inherited_counters *tally, const struct context *watch, bool all,
                             struct session_reading *reading);
/* Closes the counters of the events that are not in `to`, which must have no new ones. */
void inherited_counters_drop_events(struct inherited_counters *tally, const struct event_list *from,
                                    const struct event_list *to);
/* How many sessions it has; 0 for NULL. */
size_t inherited_counters_size(const struct inherited_counters *tally);
/* How many counters it puts on each thread; 0 for NULL. */
unsigned inherited_counters_counters(const struct inherited_counters *tally);
/* Gives back the descriptors of a tally whose process has no more to count. It then reads as nothing. */
void inherited_counters_finish(struct inherited_counters *tally);
