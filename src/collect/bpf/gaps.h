/*
 * Recovers what threads have used whose exits were not reported, because the ring was full or the hooks were detached.
 * What a living process's threads have used goes to an "(unattributed)" row under it, and the rest to one at the top.
 */
#pragma once

#include "src/collect/bpf/ledger.h"

/* Zeroed at first. */
struct gaps {
	bool is_open; /* Exits may have gone unreported in this round. */
	bool is_lower_bound; /* So may the balance have. */
	uint64_t lost_exits, lost_amounts[AMOUNT_KEPT_COUNT]; /* As in the shared memory, at the last round. */
	double balance[AMOUNT_KEPT_COUNT]; /* What has been used, and is in no row yet. */
	/* Of the last listing: all that the tasks, their exited threads and their reaped children have used. */
	uint64_t listed[AMOUNT_KEPT_COUNT];
	double unbooked_at_detach[AMOUNT_KEPT_COUNT]; /* That sum, less all that had been booked. */
	struct row_builder row;
};

/* At the beginning of a round's end. True if exit records have been lost, so that all threads must be read. */
bool gaps_take_losses(struct gaps *gaps, const struct hook_memory *memory, struct ledger *ledger);
/* For each sample of a listing. */
void gaps_add_listed(struct gaps *gaps, const struct task_sample *sample);
/* Once all samples and exit records are in: ends the threads that have gone unreported, and settles their processes. */
void gaps_settle(struct gaps *gaps, struct ledger *ledger);

/* Each follows a round with a listing: the last before the hooks are detached, and the first afterwards. */
void gaps_note_detaching(struct gaps *gaps, const struct ledger *ledger);
void gaps_recover_detached(struct gaps *gaps, const struct ledger *ledger);

/* Adds the row at the top to the snapshot, if there has ever been anything to put in it. */
void gaps_publish(struct gaps *gaps, struct ledger *ledger, struct snapshot *snapshot);
/* Forgets the row and the balance. */
void gaps_zero(struct gaps *gaps);
