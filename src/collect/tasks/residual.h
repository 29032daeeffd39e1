/*
 * Reconciles a whole with its parts, such as a process with its threads. Pure arithmetic; zeroed means empty.
 *
 * The whole must be read before the parts. The parts can then only be ahead, which later intervals make up for,
 * so a rest is never an artefact of the moment between two reads.
 */
#pragma once

#include "src/model/row.h"

struct residual {
	struct count whole[SLOT_LIMIT]; /* This interval's; VALUE_NONE for figures that only the parts have. */
	double balance[SLOT_LIMIT]; /* The whole less the parts, as far as it has not been reported. */
};

struct settlement {
	struct count sums[SLOT_LIMIT], rests[SLOT_LIMIT]; /* Each sum is the parts plus the rest. */
	bool has_rest;
};

/* A gap in the CPU time is a gap in every figure. */
void residual_add_whole(struct residual *ledger, size_t slot, struct count count);
/* Leaves a figure to the parts alone, from the start of this interval on. */
void residual_drop_whole(struct residual *ledger, size_t slot);
/* Takes out of the whole what it has counted, though no task used it. */
void residual_discount(struct residual *ledger, size_t slot, double amount);
/* Ends the interval. */
void residual_settle(struct residual *ledger, const struct event_list *events, const struct count *parts,
                     struct settlement *settlement);
void residual_switch(struct residual *ledger, const struct event_list *from, const struct event_list *to);
