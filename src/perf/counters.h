/*
 * The perf descriptors of one session: opens them in groups, reads them, and replaces them without losing a count.
 * session.h is the interface that the rest of pfmtop uses.
 */
#pragma once

#include "src/model/count.h"
#include "src/perf/perf.h"

enum {
	COUNTERS_CLOCK_ID = 0 /* Event ids start at 1. */
};

struct counter {
	unsigned event_id;
	unsigned part; /* Among the event's parts, or its boxes. */
	unsigned core; /* As in `struct event_part`. */
	bool is_started, was_read;
	bool is_leaving; /* It is to be closed, once any counter that replaces it is open. */
	bool is_pinned, is_evicted; /* The kernel stops a pinned counter for good when it finds no room for it. */
	int fd, leader_fd;
	uint32_t starved_us; /* For how long it has been enabled without getting onto the PMU. */
	uint64_t clock_lead_ns; /* For a pinned counter: how much longer the clock has been enabled, at most. */
	struct counter_reading reported, latest; /* At the last counters_read(), and at the last read(). */
};

/* What has gone wrong with counters, for the notices to the user. */
struct counter_failures {
	unsigned refused_event; /* The id of the last event that did not open, or 0. */
	int refusal; /* The errno of that. */
	bool has_split; /* A group never got onto the PMU, so its members now count by themselves. */
};

struct counters {
	struct perf_place place;
	bool at_exec, inherit, inherit_thread, has_task_events;
	bool lacks_a_box; /* One of the counters of an uncore event did not open. */
	/* The clock is first. A group's members follow their leader in the order in which the kernel reports them. */
	struct counter *items;
	size_t count;
	struct counter_failures failures;
};

/* Opens the clock, which comes before any event, unless it is open. Returns 0, or the errno of the refusal. */
int counters_open_clock(struct counters *counters);
/* Opens the events, and starts them with the clock. False if descriptors ran out. */
bool counters_start(struct counters *counters, const struct event_list *events);
void counters_close(struct counters *counters);
/*
 * Moves to another event list. Events that stay go on counting. False if descriptors ran out for some of the new ones.
 */
bool counters_switch(struct counters *counters, const struct event_list *from, const struct event_list *to);

/*
 * Closes the clock, if there is another counter to tell the time by, which makes each context switch cheaper. The rest
 * go on counting. counters_open_clock() brings it back, and must do so before counters_switch().
 */
void counters_drop_clock(struct counters *counters);
bool counters_hold(const struct counters *counters, unsigned event_id);
/* How many counters a session with these events has besides its clock. */
unsigned counters_in_a_session(const struct event_list *events);
/* How many more descriptors a session takes after a switch. */
long counters_growth(const struct event_list *from, const struct event_list *to, bool inherited);
/* Whether counters that new tasks inherit include this event. */
bool counters_inherit(const struct event *event);

/* Adds what happened since the last reading to `counts`, by position in `events`. Returns the clock's gain. */
uint64_t counters_read(struct counters *counters, const struct event_list *events, struct count *counts);
/*
 * After a reading: reopens as single counters the members of a group that has had no turn on the PMU. Another program
 * can take counters for good after the group was found to fit.
 */
void counters_split_starved_groups(struct counters *counters, const struct event_list *events);
/* Whether the clock has moved since that reading. */
bool counters_are_ticking(struct counters *counters);
