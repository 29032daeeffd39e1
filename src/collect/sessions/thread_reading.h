/*
 * The first of the three steps of measuring a thread: reading its session and its files in /proc. This step changes no
 * counter and no figure. thread_figures.h then works out the figures, and counter_policy.h decides on the counters.
 */
#pragma once

#include "src/collect/context.h"
#include "src/os/task_acct.h"
#include "src/perf/session.h"

/* More about a thread in state R, since that state does not say whether it has a CPU. */
struct runnable_state {
	bool is_known, is_on_cpu;
	uint64_t sleeps; /* Its voluntary context switches since its birth. */
};

struct thread_reading {
	uint64_t time_ns;
	uint64_t wall_ns; /* The time since the previous reading, or since the thread was last skipped as idle. */
	bool has_session;
	enum value_state no_counter_reason; /* The state of an event that has neither a counter nor a figure. */
	struct session_reading session;
	/* How often the thread got a CPU, from the session's mapped page, which outlasts the thread. */
	uint32_t timeslices;

	bool is_present; /* The thread still exists. If false, the fields below are zero. */
	struct thread_status status;
	struct task_acct acct;
	struct runnable_state runnable;
	uint64_t tick_ns; /* How far the kernel's accounting of a running thread can lag. */
	bool is_tickless; /* The thread's CPU is in nohz_full mode, where the accounting lags by up to a second more. */
};

/* What makes reading one thread's files cheaper from one time to the next. Zeroed at first. */
struct thread_reader {
	struct task_acct_files files;
	/*
	 * For how many more readings its context switches may be inferred from its timeslices, instead of being read.
	 */
	unsigned char inferences_left;
};

/* The figures that /proc must supply: those of the events that `counted` lacks, or of all events if that is NULL. */
unsigned thread_reading_wanted_figures(const struct event_list *events, const struct session_reading *counted);
/* Fills in the part of `reading` that comes from /proc. `previous` is the accounting of the reading before. */
void thread_reading_read_proc(struct thread_reading *reading, struct thread_reader *reader, const struct task *task,
                              unsigned wanted_figures, const struct task_acct *previous);
