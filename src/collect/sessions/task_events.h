/*
 * Acts on what a thread's session reports as it happens: new tasks, new names, and the hang-up at the thread's exit.
 * That catches the new tasks of a target with descendants within microseconds.
 */
#pragma once

#include "src/collect/sessions/engine_state.h"

struct task_events {
	struct session_engine *engine;
	uint64_t poll_due_ns; /* When to poll for new tasks; or NEVER. */
	struct id_list exiting; /* The processes that are freeing their memory, which no counter sees. */
	uint64_t exits_due_ns; /* When to read the `exiting` processes next; or NEVER. */
};

/* Handles the task events that the session of thread `tid` has reported. */
void task_events_take(struct task_events *events, pid_t tid, bool has_hung_up);
/* Reads the exiting processes often, since their figures go when they are reaped. Returns when to call it again. */
uint64_t task_events_follow_exits(struct task_events *events);
