/*
 * Recovers the usage of threads whose exits were not reported, because the ring was full or the hooks were detached. If
 * the process lives on, the usage goes to an "(unattributed)" row under it, and otherwise to the target's.
 *
 * A listing is a round (see ledger.h) in which every thread is read, and not only those that have run.
 */
#pragma once

#include "src/collect/bpf/task_updates.h"

/* Zeroed at first. */
struct lost_exits {
	bool is_open; /* Exits may have gone unreported in this round. */
	bool is_lower_bound; /* `balance` may lack some usage. */
	uint64_t lost_exits, lost_amounts[AMOUNT_KEPT_COUNT]; /* As in `struct hook_memory`, at the last round. */
	double balance[AMOUNT_KEPT_COUNT]; /* What has been used, and is in no row yet. */
	/* At the last listing: all that the tasks, their exited threads and their reaped children had used. */
	uint64_t listed[AMOUNT_KEPT_COUNT];
	double unbooked_at_detach[AMOUNT_KEPT_COUNT]; /* `listed` less all that had been booked, at detach. */
	struct row_builder row;
};

/*
 * Notes lost exit records, and returns true if there are any: the round then needs a listing. Call it first when a
 * round ends.
 */
bool lost_exits_take_losses(struct lost_exits *gaps, const struct hook_memory *memory, struct task_updates *updates);
/* Adds one sample of a listing to `listed`. */
void lost_exits_add_listed(struct lost_exits *gaps, const struct task_sample *sample);
/* Once all samples and exit records are in: ends the threads that have gone unreported, and settles their processes. */
void lost_exits_settle(struct lost_exits *gaps, struct task_updates *updates);

/*
 * The first notes the balance before the hooks are detached. The second works out what was used until they were
 * attached again. Call each after a listing.
 */
void lost_exits_note_detaching(struct lost_exits *gaps, const struct task_updates *updates);
void lost_exits_recover_detached(struct lost_exits *gaps, const struct task_updates *updates);

/* Adds the target's "(unattributed)" row to the snapshot, if there has ever been anything to put in it. */
void lost_exits_publish(struct lost_exits *gaps, struct task_updates *updates, struct snapshot *snapshot);
/* Forgets the row and the balance. */
void lost_exits_zero(struct lost_exits *gaps);
