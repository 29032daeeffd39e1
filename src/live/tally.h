/*
 * A process's software events and tracepoints, counted by counters that its new threads inherit. They see threads too
 * short for a session of their own, in the sessions' scope, and stay readable after the process has been reaped.
 */
#pragma once

#include "src/live/thread.h"

struct tally;

/* `flags` may be SESSION_AT_EXEC. NULL unless every thread could be covered. */
struct tally *tally_open(pid_t pid, const struct event_list *events, unsigned flags);
void tally_close(struct tally *tally);
/* Before the threads are read. Unless `all` is set, it passes over those that cannot have added anything. */
void tally_read(struct tally *tally, const struct watch *watch, bool all, struct session_reading *reading);
/* Closes the counters of the events that are not in `to`, which must have no new ones. */
void tally_drop_events(struct tally *tally, const struct event_list *from, const struct event_list *to);
/* How many sessions it has; 0 for NULL. */
size_t tally_size(const struct tally *tally);
/* How many counters it puts on each thread; 0 for NULL. */
unsigned tally_counters(const struct tally *tally);
/* Gives back the descriptors of a tally whose process has no more to count. It then reads as nothing. */
void tally_finish(struct tally *tally);
