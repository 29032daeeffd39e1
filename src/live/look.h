/* One look at a thread: its session and its files in /proc. */
#pragma once

#include "src/live/thread.h"

struct look {
	struct session_reading session;
	uint32_t timeslices; /* By the session's page, which outlasts the thread. */
	bool present;
	struct thread_status status;
	struct usage usage;
	struct runnable runnable;
	uint64_t wall_ns; /* Since the look before, or since it was last passed over as idle. */
};

/* What the accounting must supply: the events that `held` lacks, or all of them if that is NULL. */
unsigned look_wanted_usage(const struct event_list *events, const struct session_reading *held);
/* `all_usage` also reads from /proc what the session counts. */
void look_take(struct thread *thread, const struct watch *watch, bool all_usage, struct look *look);
/* Makes `look` the point from which the next one is measured. */
void look_remember(struct thread *thread, const struct look *look);
/* The same, where nothing before it is to be reported. */
void look_start_from(struct thread *thread, const struct look *look);
