/* One look at a thread: its session and its files in /proc. */
#pragma once

#include "src/collect/sessions/thread.h"

struct thread_reading {
	struct session_reading session;
	uint32_t timeslices; /* By the session's page, which outlasts the thread. */
	bool present;
	struct thread_status status;
	struct task_acct usage;
	struct runnable runnable;
	uint64_t wall_ns; /* Since the look before, or since it was last passed over as idle. */
};

/* What the accounting must supply: the events that `held` lacks, or all of them if that is NULL. */
unsigned thread_reading_wanted_usage(const struct event_list *events, const struct session_reading *held);
/* `all_usage` also reads from /proc what the session counts. */
void thread_reading_take(struct thread *thread, const struct context *watch, bool all_usage,
                         struct thread_reading *look);
/* Makes `look` the point from which the next one is measured. */
void thread_reading_remember(struct thread *thread, const struct thread_reading *look);
/* The same, where nothing before it is to be reported. */
void thread_reading_start_from(struct thread *thread, const struct thread_reading *look);
