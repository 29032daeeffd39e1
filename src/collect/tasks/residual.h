/*
 * Reconciles a total with its parts, such as a process with its threads. The residual is what the total has beyond the
 * sum of the parts, and becomes an "(unattributed)" row. Pure arithmetic; zeroed means empty.
 *
 * The total must be read before the parts. The parts can then only be ahead, which later intervals make up for, so a
 * residual is never an artefact of the time between the two reads.
 */
#pragma once

#include "src/model/row.h"

struct residual {
	/* The totals of this interval. VALUE_NONE where only the parts have the figure. */
	struct count totals[SLOT_LIMIT];
	double balance[SLOT_LIMIT]; /* The total less the parts, for as much as no row has shown yet. */
};

/* An interval's outcome, by slot. Each sum is the parts plus the unattributed count. */
struct reconciled {
	struct count sums[SLOT_LIMIT], unattributed[SLOT_LIMIT];
	bool has_unattributed;
};

/* Adds to this interval's total. If the total of CPU time has a gap, every figure counts as having that gap. */
void residual_add_total(struct residual *residual, size_t slot, struct count count);
/* Discards a figure's total and balance, so that in this interval the figure is only the sum of the parts. */
void residual_drop_total(struct residual *residual, size_t slot);
/* Ends the interval. `parts` has the sums of the parts, by slot. */
void residual_reconcile(struct residual *residual, const struct event_list *events, const struct count *parts,
                        struct reconciled *result);
/* Rearranges the figures for another event list. */
void residual_switch(struct residual *residual, const struct event_list *from, const struct event_list *to);
