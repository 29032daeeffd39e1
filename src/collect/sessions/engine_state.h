/* The state of the session engine, and what it keeps for each process and thread beside the process table's part. */
#pragma once

#include "src/collect/sessions/overhead.h"
#include "src/collect/sessions/thread_figures.h"

/* A thread's perf session and its bookkeeping, which thread_session.h maintains. */
struct thread_session {
	struct session *open; /* NULL if it was refused or closed. */
	unsigned descriptors;
	bool is_mapped; /* It has a mapped page, which tells without a system call whether the thread has run. */
	bool lacks_task_events; /* Nothing reports the thread's new tasks, so those must be polled for. */
	bool is_paused; /* It is opened again when the engine's pause ends. */
	bool was_opened; /* With all its counters, at some time. The thread has had a perf context since. */
};

/* The most that a thread's task events have told of its children. */
enum children_seen {
	CHILDREN_NONE,
	CHILDREN_THREADS, /* Or task events were lost, which may have told of some. */
	CHILDREN_PROCESSES,
};

/* What counter_policy.h keeps of a thread. */
struct thread_policy {
	/* The thread has only the counters of the events that are counted in full, and perhaps no session at all. */
	bool is_reduced;
	unsigned char times_reduced;
	bool was_spared;
	uint64_t reduced_until_ns;
	float overhead_share; /* Of its CPU time before the last reading, what a full session took or would have. */
	float timeslices_per_ns; /* Of its session's clock, at the last reading that had both. */

	enum children_seen children;
	unsigned unread_births; /* That its task events have reported since the last reading. */
	float births_per_timeslice; /* At the last reading at which it had task events. */
	bool has_rapid_births; /* Before the last reading, its new tasks came too fast to get sessions. */

	struct counting_window *window; /* Of a reduced thread; or NULL. */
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
	struct task_acct taken; /* Of its reaped children's figures, what has gone into the balance. */
	struct task_acct shown; /* Of its own figures, what its row has shown or what it used before it had one. */
	double balance[FIGURE_COUNT]; /* What its reaped children have used and no row has shown yet. */
	bool includes_outsider; /* The balance includes a child from outside the target, so it cannot be shown. */
};

/* What process_totals.h keeps of a process. */
struct process_totals {
	struct inherited_counters *inherited; /* For a target with descendants, where the kernel allows; or NULL. */
	bool has_dropped_inherited; /* For the budget, or for a pause. */
	int stat_fd; /* Its stat file, kept open while it runs; or 0. */
	uint64_t read_ns;
	/* While its threads are read right after it: the figures that none of them can have added to. */
	unsigned unchanged_figures;
	bool was_read_after_exit; /* That reading came after the last thread's counters had stopped. */
	uint64_t peeked_cpu_ns, peeked_ns; /* Its CPU clock alone, if that has been read since; and when. */
};

struct counted_process {
	struct process base;
	struct process_totals totals;
	struct overhead overhead;
	struct reaping reaping;
	uint64_t exited_threads_ns; /* At least this much of its CPU time is that of threads which have exited. */
	bool must_be_read; /* One of its threads was read or added since the process was. */
	bool has_wait_in_doubt; /* In one of its threads, at the last reading. */
	bool had_several_threads;
	bool ends_threads; /* A thread has exited while the process lived on, so there may be some too short to see. */
	bool lost_counters_to_exec; /* A thread's exec has removed its counters. Reset once that has been dealt with. */
};

/* Why no task may have counters for now. These are bits. */
enum pause_reason {
	PAUSE_SUSPENDED = 1, /* pfmtop is about to stop, or has just gone on. */
	PAUSE_FOR_BUDGET = 2, /* To end the empty-context overhead. See overhead_guard.h. */
};

struct descriptor_pool {
	uint64_t held, limit; /* By the threads' sessions and open files; and the most that all counters may hold. */
	uint64_t wanted; /* By threads that run, and have found none free. */
};

/* The counters that every task of a started command has inherited. tree_totals.h owns them. */
struct tree_counters {
	unsigned count;
	uint64_t stolen_ns; /* That the threads' clocks have counted beyond their CPU time, in this interval. */
	bool were_lost; /* To a setuid exec. */
	bool missed_child; /* A child has come and gone in this interval before it could be added. */
};

struct session_engine {
	struct engine base;
	struct context *context;
	struct process_table *table;
	struct descriptor_pool descriptors;
	unsigned pause_reasons;
	uint64_t budget_pause_end_ns;
	uint64_t last_costly_ns; /* When the guard last found a process over the budget, or a spared thread. */
	struct tree_counters tree;
	struct vector threads_in_windows;
	struct id_list tickless_cpus; /* Those of nohz_full. */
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
