/* The events of a trigger: those of a plan, as far as one group can count them all the time. */
#pragma once

#include "events/plan/resolver.h"
#include "src/model/call_request.h"

/*
 * Gives the trigger a new list, for the caller to release even after a failure. If it has no function, `every` is
 * EVENT=AMOUNT and makes it one of slices. Adds owned strings to `notices`.
 */
bool call_plan_resolve(struct resolver *resolver, const struct event_list *planned, const char *every,
                       struct call_request *request, struct vector *notices, struct error *err);
