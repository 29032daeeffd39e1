/*
 * The events and metrics that the user wants to see, still as text: a set, less the names dropped from it, plus the
 * user's own additions. Options, the config and keys all edit a choice, and plan_make() works it out.
 */
#pragma once

#include "events/sets/set.h"

/* A zeroed choice is empty. */
struct choice {
	const struct set *set; /* Or NULL. */
	/* SPEC_REQUIRED if the user named the set. It is then an error if nothing in the set can be counted. */
	enum spec_need set_need;
	bool adds_topdown; /* The top-down shares are added to the set, as defaults, if the CPU has them. */
	struct vector dropped; /* Owned names. */
	struct set own;
};

void choice_copy(struct choice *copy, const struct choice *original);
/* Adds copies of the events and metrics in `other->own`. */
void choice_add_own(struct choice *choice, const struct choice *other);
void choice_free(struct choice *choice);

/* These add what the user has typed, as SPEC_REQUIRED. `place` says where, for messages; it may be empty. */
bool choice_add_events(struct choice *choice, const char *list, struct error *err);
bool choice_add_metric(struct choice *choice, const char *definition, const char *place, struct error *err);
/* With this and choice_drop(), a metric of the user's that uses one that leaves gets its formula instead. */
void choice_use_set(struct choice *choice, const struct set *set);
/* Drops an event or a metric, whether it is the set's or the user's own. */
void choice_drop(struct choice *choice, const char *name);
