/* Chooses what repeated runs count, and keeps the default counters from slowing the commands that are being timed. */
#pragma once

#include "ui/cli/setup.h"
#include "ui/table/comparison/gate.h"

/*
 * Plans the events, with those that the gates name. Returns a list for the caller to release, in which an event has a
 * counter only if wait4() does not give it; or NULL.
 */
struct event_list *repeat_events_plan(struct setup *setup, const struct gates *gates, struct error *err);
/*
 * If the counters that nobody has asked for cost a run with these totals more than their budget, takes them out of use
 * and adds a notice. Their events are unknown from then on. Returns whether it did so.
 */
bool repeat_events_keep_budget(struct event_list *events, uint64_t switches, double cpu_ns, struct vector *notices);
