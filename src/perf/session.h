/*
 * A session is the perf counters that are attached to one thread or CPU: a clock, which is always there, and the events
 * of a list. Only the collector thread may touch a session. Its final counts stay readable after the thread has gone.
 */
#pragma once

#include <sys/types.h>

#include "src/model/row.h"
#include "src/perf/counters.h"

struct session;

enum session_flags {
	SESSION_AT_EXEC = 1, /* Starts counting when the thread next calls exec. */
	SESSION_TASK_EVENTS = 2, /* Reports the tasks that the thread creates, and changes of name. */
	/* The next two open only software events and tracepoints, so that no hardware counter is used twice. */
	SESSION_WITH_THREADS = 4, /* Also counts the threads created from now on. */
	SESSION_WITH_DESCENDANTS = 8, /* Also counts the threads and processes created from now on. */
	SESSION_UNMAPPED = 16, /* Takes no locked memory, and so has no descriptor to wait on. */
	SESSION_ONLY_CLOCK = 32, /* The session never gets a counter besides its clock, whatever its events. */
};

/* What was counted since the previous reading. */
struct session_reading {
	uint64_t clock_ns;
	struct count counts[EVENT_LIMIT]; /* By position in the list; VALUE_NONE for events that it does not hold. */
};

enum task_event_kind {
	TASK_EVENT_FORK,
	TASK_EVENT_COMM,
	TASK_EVENT_OTHER,
};

/* A PERF_RECORD_FORK or PERF_RECORD_COMM. TASK_EVENT_OTHER is any other record, and may mean that some were lost. */
struct task_event {
	enum task_event_kind kind;
	pid_t pid, tid;
	uint64_t birth_ns;
	char name[TASK_NAME_SIZE];
};

/* NULL, with errno set, if the thread or CPU cannot be counted. */
struct session *session_open(struct perf_place place, const struct event_list *events, unsigned flags);
void session_close(struct session *session);

/* Changes the session's events. Those that stay go on counting. False if descriptors ran out for some new ones. */
bool session_switch(struct session *session, const struct event_list *from, const struct event_list *to);

/*
 * Like session_switch(), but also gives up the mapped page and the clock, so that the thread pays only for the events'
 * counters. The stripped session reports no task events, and has no descriptor to wait on.
 */
bool session_strip(struct session *session, const struct event_list *from, const struct event_list *to);
/* Gives a stripped session back its clock and all of `events`, and its page unless `flags` has SESSION_UNMAPPED. */
bool session_restore(struct session *session, const struct event_list *events, unsigned flags);
bool session_has_only_clock(const struct session *session);
unsigned session_descriptors(const struct session *session);
bool session_holds(const struct session *session, unsigned event_id);
/* Adds to `failures` what has gone wrong since the last call. */
void session_take_failures(struct session *session, struct counter_failures *failures);
/* Whether the session's thread has run since the last reading. For a CPU: false once it has been offline. */
bool session_is_ticking(struct session *session);

/* Adds to `reading` what was counted since the previous reading, by the positions in `events`. */
void session_read(struct session *session, const struct event_list *events, struct session_reading *reading);
/* See counters_split_starved_groups(). */
void session_split_starved_groups(struct session *session, const struct event_list *events);

/*
 * A descriptor that hangs up when counting ends and is readable when there is a task event; -1 without locked memory.
 */
int session_fd(const struct session *session);
size_t session_locked_bytes(const struct session *session);
/* Polls session_fd() for a hang-up. Polling clears its readiness, so take the task events afterwards. */
bool session_has_hung_up(const struct session *session);
bool session_has_task_events(const struct session *session);
bool session_next_task_event(struct session *session, struct task_event *event);

/* How often the thread has got a CPU since the last reading; 0 without a mapped page. Makes no system call. */
uint32_t session_unread_timeslices(const struct session *session);
