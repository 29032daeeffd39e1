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
	struct count totals[SLOT_LIMIT]; /* This interval's. VALUE_NONE where only the parts have the figure. */
	double balance[SLOT_LIMIT]; /* The total less the parts, as far as no row has shown that yet. */
};

/* An interval's outcome, by slot. Each sum is the parts plus the unattributed count. */
struct reconciled {
	struct count sums[SLOT_LIMIT], unattributed[SLOT_LIMIT];
	bool has_unattributed;
};

/* A gap in the total's CPU time counts as a gap in every figure. */
void residual_add_total(struct residual *residual, size_t slot, struct count count);
/* Leaves a figure to the parts alone, from the beginning of this interval on. */
void residual_drop_total(struct residual *residual, size_t slot);
/* Ends the interval. `parts` has the sums of the parts, by slot. */
void residual_reconcile(struct residual *residual, const struct event_list *events, const struct count *parts,
                        struct reconciled *result);
/* Rearranges the figures for another event list. */
void residual_switch(struct residual *residual, const struct event_list *from, const struct event_list *to);
