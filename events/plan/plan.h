/*
 * A plan is the user's choice of events and metrics, worked out for this machine: the events to count, in their groups,
 * and the metrics to show. A change makes a new plan, so a failure leaves the old one in force. Main thread only.
 */
#pragma once

#include "events/plan/metric.h"
#include "events/plan/resolver.h"
#include "events/sets/choice.h"

struct plan {
	struct choice choice;
	struct event_list *events; /* Retained. The same object as the previous plan's, if nothing in it differs. */
	struct vector metrics; /* Owned. */
	char limits[256]; /* One short line on what cannot be counted here; may be empty. */
	struct vector notices; /* Owned strings that give the causes and the remedies. */
};

/*
 * Works out a choice; NULL on failure. An event that is also in `previous`, which may be NULL, keeps its id, and so its
 * counters and totals.
 */
struct plan *plan_make(struct resolver *resolver, const struct choice *choice, const struct plan *previous,
                       struct error *err);
void plan_free(struct plan *plan);

/* Whether anything in the set can be counted. */
bool plan_try_set(struct resolver *resolver, const struct set *set, struct error *why);
