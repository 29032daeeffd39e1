/* One followed process: its threads, its own totals, and what lies between the two. */
#pragma once

#include "src/live/ledger.h"
#include "src/live/tally.h"
#include "src/live/thread.h"

struct process {
	struct sheet sheet;
	struct sheet unseen, former; /* The rows of kind ROW_UNSEEN_THREADS and ROW_FORMER, once started. */
	struct vector threads; /* By rising serial, with those that linger. */
	struct tally *tally; /* For a named target, where the kernel allows. */
	struct ledger ledger;
	struct process_facts facts; /* At the last reading, with its CPU time among the usage. */
	uint64_t read_ns;
	int stat_fd; /* Kept open while it runs; or 0. */
	uint64_t user_ns; /* When its user was read. */
	bool read_after_exit; /* That reading came after the last thread's counters had stopped. */
	char *command_line, *cgroup;
	uint64_t described_ns; /* When those were read; 0 if they must be read again. */
	bool is_named; /* By its id: the run lasts as long as it does. */
	bool joined_late; /* In this interval, and not at its birth. */
	bool stirred; /* A thread was read or adopted out of turn, so the process must be read too. */
};

/* With all its threads, or with none if the target is a list of threads. NULL if it is gone. */
struct process *process_adopt(struct watch *watch, const struct arrival *arrival);
void process_free(struct process *process, struct watch *watch);

/* Follows one more thread, unless it does already. False if that thread is gone. */
bool process_adopt_thread(struct process *process, struct watch *watch, const struct arrival *arrival);
void process_rename_thread(struct process *process, struct thread *thread, const char *name);

/* Reads the process and those of its threads that ran, and notices its end. Costs next to nothing while it idles. */
void process_measure(struct process *process, struct watch *watch);
/* Reads one thread at its exit or exec. True if it was the last, and the process is still freeing its memory. */
bool process_measure_thread(struct process *process, struct watch *watch, struct thread *thread, bool hung_up);
void process_end(struct process *process, struct watch *watch, bool exited);

/* Drops what was measured so far, in this interval too. */
void process_restart(struct process *process, struct watch *watch);
/* `watch` already has the new events. Call between intervals. */
void process_switch(struct process *process, struct watch *watch, const struct event_list *from);
