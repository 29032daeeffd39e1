/* Tells the user what a plan lacks here: events that cannot be counted, and those that are counted only in part. */
#pragma once

#include "events/resolver.h"

/* Zeroed means none. */
struct losses {
	struct vector items;
};

void losses_add(struct losses *losses, const char *event, const char *reason);
void losses_free(struct losses *losses);
const char *losses_first_reason(const struct losses *losses);

/* Adds owned notices, one for each cause. `counted` are the events that remain. */
void losses_explain(const struct losses *losses, const struct resolver *resolver, const struct event_list *counted,
                    struct vector *notices);
/* One short line; empty if nothing is lacking. */
void losses_summarise(const struct losses *losses, const struct resolver *resolver, const struct event_list *counted,
                      char *line, size_t size);
/* Adds a notice for each reason why events are left out of single `noun`, which is "calls" or "slices". */
void losses_explain_for_single(const struct losses *losses, const char *noun, struct vector *notices);
