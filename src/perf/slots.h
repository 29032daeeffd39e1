/*
 * Intel's PERF_METRICS register holds the top-down shares of the fixed counter of pipeline slots. The kernel offers
 * each share as an event, which opens only in a group that the event slots leads.
 */
#pragma once

#include "src/perf/perf.h"

/* These take the code of an event of a core PMU. */
bool slots_is_leader(struct event_code code);
bool slots_must_lead(struct event_code code);
/* Whether one of the two functions above holds for any of the event's counters. */
bool slots_event_has_part(const struct event *event, bool (*is_wanted)(struct event_code));

/* The event slots, with the PMU and the filters of one that it must lead. */
struct event_code slots_leader_of(struct event_code member);
/* Like perf_try(), for an event that slots must lead. */
int slots_try_member(struct event_code member, enum event_scope scope, struct perf_place place);
