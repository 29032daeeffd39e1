/*
 * Keeps the collector from waiting for the kernel to switch tracepoints off. Closing the machine's last event of a
 * tracepoint takes 30 to 50 ms, during which no other tracepoint can be opened or closed. A hold is a disabled event on
 * pfmtop itself, so that no other close is the last. It is itself closed in the background.
 */
#pragma once

#include "src/base/array.h"
#include "src/model/event.h"

struct held_tracepoint {
	uint64_t config;
	int fd;
	bool is_wanted;
};

/* Zeroed means that nothing is held. It belongs to one thread. */
struct tracepoint_hold {
	ARRAY(struct held_tracepoint) held;
	uint64_t closed_ns; /* When the last close began. */
};

/* Holds the event's tracepoint. Does nothing if the event is no tracepoint, is held already, or cannot be opened. */
void tracepoint_hold_add(struct tracepoint_hold *hold, const struct event *event);
void tracepoint_hold_add_all(struct tracepoint_hold *hold, const struct event_list *events);
/* Marks the tracepoints that are not in the list, for tracepoint_hold_run_timers() to let go of. */
void tracepoint_hold_keep_only(struct tracepoint_hold *hold, const struct event_list *events);
/* Closes one marked hold, if that is due. Returns when the next is due; or UINT64_MAX. */
uint64_t tracepoint_hold_run_timers(struct tracepoint_hold *hold);
/* Closes all holds. If there are several, another process closes them, so that pfmtop can exit meanwhile. */
void tracepoint_hold_release(struct tracepoint_hold *hold);
