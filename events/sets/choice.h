/* What the user wants to see: a set, less what they have dropped from it, and their own events and metrics. */
#pragma once

#include "events/sets/set.h"

/* Zeroed means nothing. */
struct choice {
	const struct set *set; /* Or NULL. */
	enum spec_need set_need; /* What it means if nothing in the set can be counted. */
	struct vector dropped; /* Owned names. */
	struct set own;
};

void choice_copy(struct choice *copy, const struct choice *original);
/* Adds copies of the other's own events and metrics. */
void choice_add_own(struct choice *choice, const struct choice *other);
void choice_free(struct choice *choice);

/* Each as typed by the user, so an error if it cannot be counted. `place` is for messages, and may be empty. */
bool choice_add_events(struct choice *choice, const char *list, struct error *err);
bool choice_add_metric(struct choice *choice, const char *definition, const char *place, struct error *err);
void choice_use_set(struct choice *choice, const struct set *set);
/* An event or a metric. */
void choice_drop(struct choice *choice, const char *name);
