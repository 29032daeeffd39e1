/* Intel's PERF_METRICS events, such as topdown-retiring, open only in a group that the event slots leads. */
#pragma once

#include "events/plan/resolver.h"

/*
 * Puts each such event of the list into a group with slots, which it adds if the list lacks it. Call before any copies
 * or other groups are made. An event that `previous`, which may be NULL, has too keeps its id.
 */
bool slots_leader_join(struct event_list *list, const struct event_list *previous, struct resolver *resolver,
                       struct error *err);
