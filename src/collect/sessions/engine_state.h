/* The state of the session engine, and what it keeps for each process and thread beside the process table's part. */
#pragma once

#include "src/collect/sessions/counting_credit.h"
#include "src/collect/sessions/thread_figures.h"

/* A thread's perf session and its bookkeeping, which thread_session.h maintains. */
struct thread_session {
	struct session *open; /* NULL if it was refused or closed. */
	unsigned descriptors;
	bool is_mapped; /* It has a mapped page, which tells without a system call whether the thread has run. */
	bool lacks_task_events; /* Nothing reports the thread's new tasks, so those must be polled for. */
	bool is_paused; /* The session is closed until the engine's pause ends. */
	bool was_opened; /* A full session has been open at some time, so the thread has a perf context. */
};

/* What a thread's task events have shown it to create. A later value includes the earlier ones. */
enum children_seen {
	CHILDREN_NONE,
	CHILDREN_THREADS, /* It has created threads, or its task events were lost. */
	CHILDREN_PROCESSES,
};

/* What counter_policy.h keeps of a thread. */
struct thread_policy {
	/* The thread has only the counters of the events that are counted in full, and perhaps no session at all. */
	bool is_reduced;
	unsigned char times_reduced;
	bool was_spared;
	uint64_t reduced_until_ns;
	/* The share of the thread's CPU time that a full session took, or would have taken, up to the last reading. */
	float overhead_share;
	float timeslices_per_ns; /* Timeslices for each nanosecond of CPU time, as last measured. */

	enum children_seen children;
	unsigned unread_births; /* The new tasks that the thread's task events have reported since the last reading. */
	float births_per_timeslice; /* As of the last reading at which the thread had task events. */
	bool has_rapid_births; /* Before the last reading, its new tasks came too fast to get sessions. */

	struct counting_window *window; /* The counting window of a reduced thread; or NULL. */
	float window_credit_ns; /* What windows may still cost the thread. */
};

struct counted_thread {
	struct thread base;
	struct counted_process *process;
	struct thread_session session;
	struct thread_baseline last;
	struct thread_reader reader;
	struct thread_policy policy;
	bool has_only_birth_reading;
};

/* What exited_children.h keeps of a process. All amounts run from its birth. */
struct reaping {
	struct task_acct taken; /* The part of its reaped children's figures that has been added to `balance`. */
	/* The part of its own figures that its row has shown, or that it used before it had a row. */
	struct task_acct shown;
	double balance[FIGURE_COUNT]; /* What its reaped children have used and no row has shown yet. */
	bool includes_outsider; /* The balance includes a child from outside the target, so it cannot be shown. */
};

/* What process_totals.h keeps of a process. */
struct process_totals {
	struct inherited_counters *inherited; /* For a target with descendants, where the kernel allows; or NULL. */
	bool has_dropped_inherited; /* The inherited counters were closed to keep to the budget, or for a pause. */
	int stat_fd; /* Its stat file, kept open while it runs; or 0. */
	uint64_t read_ns;
	/*
	 * A FIGURE_BIT for each total that is unchanged or denied, so no thread need be read for it. Valid only while
	 * the threads are read right after the process.
	 */
	unsigned unchanged_figures;
	bool was_read_after_exit; /* The last reading came after the last thread's counters had stopped. */
	uint64_t peeked_cpu_ns, peeked_ns; /* The CPU clock, if it alone has been read since `read_ns`; and when. */
};

struct counted_process {
	struct process base;
	struct residual residual;
	struct process_totals totals;
	struct counting_credit overhead;
	struct reaping reaping;
	uint64_t exited_threads_ns; /* At least this much of its CPU time is that of threads which have exited. */
	bool must_be_read; /* One of its threads was read or added since the process was. */
	bool has_wait_in_doubt; /* At the last reading, a thread was waiting for a CPU for an unknown time. */
	bool had_several_threads;
	/* A thread has exited while the process lived on, so others may be too short-lived to see. */
	bool ends_threads;
	bool lost_counters_to_exec; /* A thread's exec has removed its counters. Reset once that has been dealt with. */
};

/* Why no task may have counters for now. These are bits. */
enum pause_reason {
	PAUSE_SUSPENDED = 1, /* pfmtop is about to be stopped as a job, or has just been continued. */
	PAUSE_FOR_BUDGET = 2, /* To end the empty-context overhead. See overhead_guard.h. */
};

struct descriptor_pool {
	/* Descriptors that the threads' sessions and files hold; and the limit for all counters. */
	uint64_t held, limit;
	uint64_t wanted; /* Descriptors that running threads have asked for in vain. */
};

/* The counters that every task of a started command has inherited. tree_totals.h owns them. */
struct tree_counters {
	unsigned count;
	/* Time stolen by the hypervisor in this interval, which the threads' clocks have counted. */
	uint64_t stolen_ns;
	bool were_lost; /* The kernel has removed the counters at a setuid exec. */
	bool missed_child; /* A child has come and gone in this interval before it could be added. */
};

struct session_engine {
	struct engine base;
	struct context *context;
	struct process_table *table;
	struct descriptor_pool descriptors;
	bool is_open; /* The tasks that were there at the start have been added. */
	unsigned pause_reasons;
	uint64_t budget_pause_end_ns;
	uint64_t last_costly_ns; /* When overhead_guard.h last found a process over the budget, or a spared thread. */
	struct tree_counters tree;
	struct vector threads_in_windows;
	struct id_list tickless_cpus; /* The CPUs in nohz_full mode. */
	uint64_t delays_since_ticks; /* See task_acct_delays_since_ticks(). */
	unsigned births; /* Threads that were added at their birth in this interval. */
	unsigned threads_without_task_events;
};

/* Whether files may be kept open without taking descriptors that counters could need. */
static inline bool descriptor_pool_has_spare(const struct descriptor_pool *pool)
{
	const uint64_t reserve = 500;

	return !pool->wanted && pool->held + reserve < pool->limit;
}

static inline bool counted_thread_is_live(const struct counted_thread *thread)
{
	return row_builder_is_live(&thread->base.row);
}

static inline bool counted_process_is_live(const struct counted_process *process)
{
	return row_builder_is_live(&process->base.row);
}

/* The live process with this id, or NULL. */
static inline struct counted_process *counted_process_find(const struct session_engine *engine, pid_t pid)
{
	return (struct counted_process *)process_table_find(engine->table, pid);
}
