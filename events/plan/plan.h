/* A choice, worked out for this machine: the events to count, in their groups, and the metrics to show. */
#pragma once

#include "events/plan/metric.h"
#include "events/plan/resolver.h"
#include "events/sets/choice.h"

struct plan {
	struct choice choice;
	struct event_list *events; /* Retained. The same object as the previous plan's, if nothing in it differs. */
	struct vector metrics; /* Owned. */
	char limits[256]; /* One short line on what it lacks here; may be empty. */
	struct vector notices; /* Owned strings that give the causes and the remedies. */
};

/* Events that `previous`, which may be NULL, has under the same name keep their ids. NULL on failure. */
struct plan *plan_make(struct resolver *resolver, const struct choice *choice, const struct plan *previous,
                       struct error *err);
void plan_free(struct plan *plan);

/* Whether anything in the set can be counted. */
bool plan_try_set(struct resolver *resolver, const struct set *set, struct error *why);
