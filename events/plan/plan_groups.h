/* The last step of making a plan: puts its events into perf groups, and adds the hidden events that those need. */
#pragma once

#include "events/plan/plan.h"

/*
 * `set_events` are the specs of the plan's set, with its patterns expanded. `previous` is the last plan's list, or
 * NULL. Adds to the plan's notices.
 */
bool plan_groups_form(struct plan *plan, const struct vector *set_events, const struct event_list *previous,
                      struct resolver *resolver, struct error *err);
