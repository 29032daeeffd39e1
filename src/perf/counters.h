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
	unsigned part; /* An index into the event's `parts`, or into its `boxes` if it is an uncore event. */
	unsigned core; /* As in `struct event_part`. */
	bool is_started, was_read;
	bool is_leaving; /* The counter is to be closed, once any replacement for it is open. */
	bool is_pinned, is_evicted; /* The kernel stops a pinned counter for good when it finds no room for it. */
	bool is_of_one_core_type; /* Its event has `other_cores`. */
	int fd, leader_fd;
	uint32_t starved_us; /* For how long it has been enabled without getting onto the PMU. */
	/*
	 * For a pinned counter: the most by which the clock's enabled time may exceed its own without meaning an
	 * eviction.
	 */
	uint64_t clock_lead_ns;
	struct counter_reading reported, latest; /* At the last counters_read(), and at the last read(). */
};

/* What has gone wrong with counters, for the notices to the user. */
struct counter_failures {
	unsigned refused_event; /* The id of the last event that did not open, or 0. */
	int refusal; /* The errno with which that event was refused. */
	bool has_split; /* A group never got onto the PMU, so its members now count by themselves. */
};

struct counters {
	struct perf_place place;
	bool at_exec, inherit, inherit_thread, has_task_events;
	/* With `inherit`: the tasks have no other counters and are read only at their end, so all events are opened. */
	bool inherits_all;
	bool lacks_a_box; /* One of the counters of an uncore event did not open. */
	/* The clock is first. A group's members follow their leader in the order in which the kernel reports them. */
	struct counter *items;
	size_t count;
	struct counter_failures failures;
};

/* Opens the session's clock, unless it is open. Call before opening events. Returns 0, or the errno of the refusal. */
int counters_open_clock(struct counters *counters);
/* Opens the events, and starts them with the clock. False if descriptors ran out. */
bool counters_start(struct counters *counters, const struct event_list *events);
void counters_close(struct counters *counters);
/*
 * Moves to another event list. Events that stay go on counting. False if descriptors ran out for some of the new ones.
 */
bool counters_switch(struct counters *counters, const struct event_list *from, const struct event_list *to);

/*
 * Closes the clock if another counter can tell the time, which makes each context switch cheaper. The other counters go
 * on counting. Reopen the clock with counters_open_clock() before calling counters_switch().
 */
void counters_drop_clock(struct counters *counters);
bool counters_hold(const struct counters *counters, unsigned event_id);
/* How many counters a session with these events has besides its clock. */
unsigned counters_in_a_session(const struct event_list *events);
/* How many more descriptors a session needs for the events `to` than for `from`. */
long counters_growth(const struct event_list *from, const struct event_list *to, bool inherited);
/* Whether counters that new tasks inherit include this event. */
bool counters_inherit(const struct event *event);

/* Adds what happened since the last reading to `counts`, by position in `events`. Returns the clock's gain. */
uint64_t counters_read(struct counters *counters, const struct event_list *events, struct count *counts);
/*
 * Reopens as single counters the members of a group that has never got onto the PMU, as when another program has pinned
 * counters since the group was found to fit. Call after counters_read().
 */
void counters_split_starved_groups(struct counters *counters, const struct event_list *events);
/* Whether the clock has moved since the last counters_read(). */
bool counters_are_ticking(struct counters *counters);
