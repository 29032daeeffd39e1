/* One followed process: its threads, its own totals, and what lies between the two. */
#pragma once

#include "src/collect/sessions/inherited_counters.h"
#include "src/collect/sessions/thread.h"
#include "src/collect/tasks/residual.h"

/* The accounts that exited_children.h keeps of a process. All amounts run from its birth. */
struct reaping {
	struct task_acct taken; /* Of its reaped children's figures, what has gone into the balance. */
	struct task_acct shown; /* Of its own, what its row has shown or was used before it was followed. */
	double balance[FIGURE_COUNT]; /* What its reaped children have used and no row has shown yet. */
	bool is_spoilt; /* The balance includes a child that was outside the target. */
};

struct process {
	struct row_builder sheet;
	/* The rows under it that are no threads, once started: its unattributed rest, exited children and former
	 * threads. */
	struct row_builder unseen, children, former;
	struct vector threads; /* By rising serial, with those that linger. */
	struct inherited_counters *tally; /* For a named target, where the kernel allows. */
	bool has_dropped_tally; /* For the budget, or for a suspension. */
	struct overhead overhead;
	struct residual ledger;
	struct reaping reaping;
	struct process_stat facts; /* At the last reading, with its CPU time among the usage. */
	uint64_t read_ns;
	uint64_t glimpsed_cpu_ns, glimpsed_ns; /* Its CPU clock alone, if that has been read since; and when. */
	int stat_fd; /* Kept open while it runs; or 0. */
	bool read_after_exit; /* That reading came after the last thread's counters had stopped. */
	const char *command_line, *cgroup; /* Retained shared texts. */
	bool is_named; /* By its id: the run lasts as long as it does. */
	bool joined_late; /* In this interval, and not at its birth. */
	bool has_wait_in_doubt; /* One of its threads, at the last reading. */
	bool stirred; /* A thread was read or adopted out of turn, so the process must be read too. */
};

/* With all its threads, or with none if the target is a list of threads. NULL if it is gone. `followed` has the other
 * processes by their ids. */
struct process *process_adopt(struct context *watch, const struct arrival *arrival, const struct id_map *followed);
void process_free(struct process *process, struct context *watch);

/* Follows one more thread, unless it does already. False if that thread is gone. */
bool process_adopt_thread(struct process *process, struct context *watch, const struct arrival *arrival);
void process_rename_thread(struct process *process, struct thread *thread, const char *name);

/* What making threads lean would have saved a process since their last readings. */
struct unread_cost {
	double cost_ns;
	bool slows_a_thread; /* By more than the budget of its wall time, however well the others make up for that. */
	bool has_spared_thread;
};

/* No system call. */
struct unread_cost process_unread_cost(const struct process *process, const struct context *watch);

/* Reads the process and those of its threads that ran, and notices its end. Costs next to nothing while it idles. */
void process_measure(struct process *process, struct context *watch);
/* Once an interval, after that: reads the command line and the cgroup of a process that has run. */
void process_describe(struct process *process, const struct context *watch);
/* Reads one thread at its exit or exec. True if it was the last, and the process is still freeing its memory. */
bool process_measure_thread(struct process *process, struct context *watch, struct thread *thread, bool hung_up);
void process_end(struct process *process, struct context *watch, bool exited);

/* Drops what was measured so far, in this interval too. */
void process_restart(struct process *process, struct context *watch);
/* `watch` already has the new events. Call between intervals. */
void process_switch(struct process *process, struct context *watch, const struct event_list *from);
