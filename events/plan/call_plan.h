/*
 * Chooses the events to count for single calls or slices. They must share a perf group with the probes, one for each
 * type of core, so of a plan's events it keeps those that the groups can count all the time. Main thread only.
 */
#pragma once

#include "events/plan/resolver.h"
#include "src/model/call_request.h"

/*
 * Gives the request a new event list, which the caller must release even after a failure. `every` is NULL, or the
 * EVENT=AMOUNT of --every, which makes it a request for slices. Adds owned strings to `notices`.
 */
bool call_plan_resolve(struct resolver *resolver, const struct event_list *planned, const char *every,
                       struct call_request *request, struct vector *notices, struct error *err);
