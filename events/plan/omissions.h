/* Tells the user what a plan lacks here: events that cannot be counted, and those that are counted only in part. */
#pragma once

#include "events/plan/resolver.h"

/* Zeroed means none. */
struct omissions {
	struct vector items;
};

void omissions_add(struct omissions *omissions, const char *event, const char *reason);
void omissions_free(struct omissions *omissions);
const char *omissions_first_reason(const struct omissions *omissions);

/* Adds owned notices, one for each cause. `counted` are the events that remain. */
void omissions_explain(const struct omissions *omissions, const struct resolver *resolver,
                       const struct event_list *counted, struct vector *notices);
/* One short line; empty if nothing is lacking. */
void omissions_summarise(const struct omissions *omissions, const struct resolver *resolver,
                         const struct event_list *counted, char *line, size_t size);
/* Adds a notice for each reason why events are left out of single `noun`, which is "calls" or "slices". */
void omissions_explain_for_single(const struct omissions *omissions, const char *noun, struct vector *notices);
