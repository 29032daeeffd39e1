/*
 * Keeps the hooks within the budget for a process that starts a stream of very brief threads, each of which would pay
 * more for its two reports than the budget allows. The hooks then only add up what its brief threads have used, and the
 * sum goes to its "(unattributed)" row. A thread that outlives the round, or runs for longer, still gets a row.
 */
#pragma once

#include "src/collect/bpf/task_updates.h"

/* Set `memory`; the rest starts as zeros. */
struct brief_threads {
	struct hook_memory *memory;
	/* In the order of `brief` in the shared memory. */
	struct chosen_process {
		struct booked_process *process; /* Or NULL. */
		struct amounts booked;
		uint64_t threads;
		bool is_released; /* It is no longer chosen, but the threads that were born before are still added up.
		                   */
	} chosen[HOOK_BRIEF_PROCESSES];
	unsigned count;
};

/* Call it with each exit record, once that is booked. It chooses the thread's process if that has paid too much. */
void brief_threads_note_exit(struct brief_threads *brief, struct task_updates *updates,
                             const struct exit_record *record);
/*
 * Books the sums, and releases the processes whose threads have become fewer or longer. A round that began with any
 * process chosen must have had a listing before this, which finds the unreported threads that live on.
 */
void brief_threads_book(struct brief_threads *brief, struct task_updates *updates, uint64_t round_ns);
/* Forgets the processes whose rows have ended, and those that were released a round ago. Call it last in a round. */
void brief_threads_sweep(struct brief_threads *brief);
