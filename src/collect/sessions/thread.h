/* One followed thread: its session, and the kernel's accounting for what the session does not hold. */
#pragma once

#include "src/collect/context.h"
#include "src/collect/row_builder.h"
#include "src/collect/sessions/overhead.h"
#include "src/perf/session.h"

/* What a reading has found out about a thread in state R, which does not say whether it has a CPU. */
struct runnable {
	bool is_known, is_on_cpu;
	uint64_t sleeps; /* Since its birth. */
};

struct thread {
	struct row_builder sheet;
	struct session *session; /* NULL if refused, and after the thread's exit. */
	unsigned descriptors; /* Of the session. */
	struct overhead *overhead; /* Its process's. */
	unsigned unread_births; /* That its news has told of since the last reading. */
	float births_per_timeslice; /* At the last reading at which it had news. */
	bool has_rapid_births; /* Before that reading, its new tasks came too fast for sessions. */
	float toll_share; /* Of its CPU time before the last reading, what a whole session took or would have. */
	bool is_lean; /* See attachment.h. */
	bool is_suspended; /* It gets its counters back once the watch allows counters again. */
	unsigned char times_lean;
	uint64_t lean_until_ns;
	struct range_totals *window; /* Of a lean thread; or NULL. */
	float window_credit_ns; /* What windows may still cost it. */
	struct task_acct_files files;
	struct task_acct usage; /* At the last reading. */
	struct runnable runnable; /* Likewise. */
	unsigned char inferences_left; /* Readings in which its timeslices may stand for its context switches. */
	uint64_t read_ns;
	uint64_t cpu_ns; /* How far its CPU time has been reported, on the scale of the kernel's accounting. */
	uint64_t lead_slack_ns; /* How far its session's lead over that figure is below the most it has been. */
	uint64_t blind_ns; /* CPU time from before the session that the accounting had not booked yet. */
	uint64_t wait_advance_ns; /* Waiting that was reported before the kernel booked it. */
	bool busy; /* It ran before the last reading, so it may have run on without being scheduled anew. */
	bool counted_to_exit; /* Its session has ended, though the thread is still tearing down. */
	bool is_mapped; /* Its session has a page, which tells when it runs. */
	bool read_only_at_birth;
	bool had_siblings; /* Set on a main thread. */
	bool was_counted, was_spared, lacks_news;
	bool has_offspring; /* Its news has told of a birth, or may have lost one. */
	bool has_forked; /* Its news has told of a new process. */
	bool was_cut_off; /* An exec removed its counters. For its process to notice and reset. */
};

/* How a task came to our notice. */
struct arrival {
	pid_t pid, tid;
	uint64_t birth_ns; /* 0 if not known. */
};

/* Whether a task's whole life so far belongs to the present interval. */
bool thread_is_newborn(const struct context *watch, uint64_t birth_ns, uint64_t start_ticks);

/*
 * NULL if it is gone or going. `is_first` says that its process has no thread yet. A newborn thread is credited with
 * what the kernel has accounted since its birth.
 */
struct thread *thread_adopt(struct context *watch, struct overhead *overhead, const struct arrival *arrival,
                            bool is_first);
void thread_free(struct thread *thread, struct context *watch);

static inline bool thread_is_watched(const struct thread *thread)
{
	return thread->sheet.task.life == ROW_LIVE;
}

/* Whether a request for samples or calls with this focus concerns the thread. */
bool thread_is_in_focus(const struct thread *thread, const struct context *watch, const struct task *focus);
/* If there is a sampler, and it concerns this thread. */
void thread_join_sampler(const struct thread *thread, struct context *watch, bool is_newborn);

/* Whether telling if it ran takes its process's CPU clock. */
bool thread_needs_process_clock(const struct thread *thread);
/* False only if a reading would change nothing. Free with a mapped session, and otherwise if `process_ran` is not. */
bool thread_may_have_run(const struct thread *thread, bool process_ran);

/* Adds what happened since the last reading, and notices an exit. */
void thread_measure(struct thread *thread, struct context *watch);
/* The same, when its session's descriptor has hung up. */
void thread_measure_hung_up(struct thread *thread, struct context *watch);
/* Drops what was measured so far, and ends a thread that has gone. */
void thread_restart(struct thread *thread, struct context *watch);
/* `watch` already has the new events. */
void thread_switch(struct thread *thread, struct context *watch, const struct event_list *from);
void thread_end(struct thread *thread, struct context *watch, bool exited);
void thread_join_prober(const struct thread *thread, struct context *watch);
/* Whether it has run lately. */
bool thread_is_busy(const struct thread *thread);
