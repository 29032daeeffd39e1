/*
 * An engine counts the target's events and turns them into rows. Each engine is a folder behind one `struct
 * engine_ops`, and engine_choice.c picks one. An engine that counts tasks keeps them in the process table, where
 * profiles and probes find them too.
 */
#pragma once

#include "src/base/error.h"
#include "src/collect/context.h"
#include "src/os/task_acct.h"

#define NEVER UINT64_MAX

struct process;
struct process_table;
struct thread;

/* The first member of each engine's own state. */
struct engine {
	const struct engine_ops *ops;
};

/* A task that has been found. */
struct new_task {
	pid_t pid, tid;
	uint64_t birth_ns; /* 0 if not known. */
};

/* What an interval tells the budget and the sampler. */
struct interval_totals {
	double cpu_ns; /* The CPU time of all processes that have a row. */
	/* For a target with descendants: the CPU time with that of processes too short for a row. */
	double tree_cpu_ns;
	bool missed_child; /* A descendant was born and gone before it could be added. */
};

struct engine_ops {
	bool (*serves)(const struct target *target);
	/* Whether the engine can count these events. NULL for an engine that can count any. */
	bool (*can_count)(const struct event_list *events, struct error *err);
	/*
	 * Attaches to the target; NULL on failure. `command` is the pid of a started command, or 0. An engine that
	 * counts tasks sets `table->engine`.
	 */
	struct engine *(*open)(struct context *context, struct process_table *table, pid_t command, struct error *err);
	void (*close)(struct engine *engine);

	/* Drops all that was measured, and sets the context's `interval_begin_ns` to begin the first interval. */
	void (*restart)(struct engine *engine);
	/* Adds the interval's rows. `reaped` is the final accounting of a started command that has exited, or NULL. */
	struct interval_totals (*end_interval)(struct engine *engine, struct snapshot *snapshot,
	                                       const struct task_acct *reaped);

	/* These three are called between intervals. */
	void (*zero_totals)(struct engine *engine, uint64_t now_ns);
	/* How many more descriptors the engine would need to count the events `to`. */
	long (*descriptor_growth)(const struct engine *engine, const struct event_list *to);
	/* Moves its counters after the context's event list has changed from `from`. */
	void (*switch_events)(struct engine *engine, const struct event_list *from);

	/* These three may be NULL. */
	/* Takes all the engine's overhead off the target before pfmtop is stopped as a job, or resumes afterwards. */
	void (*suspend)(struct engine *engine, bool is_suspended);
	/* Acts on a descriptor that it has added to the context's epoll set. */
	void (*handle_ready)(struct engine *engine, uint32_t id, bool has_hung_up);
	/* Does what is due between the ends of intervals. Returns when to call it again, or NEVER. */
	uint64_t (*run_timers)(struct engine *engine);

	/* The rest is for an engine that counts tasks. The first three are NULL if it serves only the whole machine. */
	/* Adds a task to the table, with its process if that is new. False if the task is gone. */
	bool (*add_task)(struct engine *engine, const struct new_task *task);
	/* Reads a task that has just exited or called exec, while its figures are still there. */
	void (*read_task)(struct engine *engine, pid_t tid);
	/* Stops counting a process that lives on outside the target. */
	void (*drop_process)(struct engine *engine, struct process *process);
	/* Whether all of a live thread's events are being counted, for the header's number of counted threads. */
	bool (*is_counted)(const struct thread *thread);
};
