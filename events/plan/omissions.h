/*
 * Tells the user what a plan lacks on this machine: the events that cannot be counted, and those that are counted only
 * in part. `omissions` is a vector that owns its entries; free it with vector_free_items().
 */
#pragma once

#include "events/plan/resolver.h"

/* Notes that an event is left out. Events with the same reason share one entry, and so one notice. */
void omissions_add(struct vector *omissions, const char *event, const char *reason);
const char *omissions_first_reason(const struct vector *omissions);

/* Adds an owned notice for each cause. `counted` are the events that remain in the plan. */
void omissions_explain(const struct vector *omissions, const struct resolver *resolver,
                       const struct event_list *counted, struct vector *notices);
/* Writes what the plan lacks as one short line for the screen's header; empty if nothing is lacking. */
void omissions_summarise(const struct vector *omissions, const struct resolver *resolver,
                         const struct event_list *counted, char *line, size_t size);
/* Adds an owned notice for each reason why events are left out of single calls or slices. `noun` says which. */
void omissions_explain_for_single(const struct vector *omissions, const char *noun, struct vector *notices);
