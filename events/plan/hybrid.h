/* What a plan needs on a CPU with several types of core, where some events exist on only some of the types. */
#pragma once

#include "events/plan/grouping.h"
#include "events/plan/metric.h"
#include "events/plan/resolver.h"

/* False if no type of core counts all of the metric's events, so that it would divide one type's by another's. */
bool hybrid_check_metric(const struct event_list *list, const struct metric *metric, struct error *why);
/* Whether the metric names the PMU of one type of core, and also has an event that all types count. */
bool hybrid_mixes_as_written(const struct event_list *list, const struct metric *metric);
/*
 * Makes the metric's `grouped_ids` those of events that count on the same types of core, adding copies that leave the
 * other types out. False if the list has no room for one.
 */
bool hybrid_narrow_metric(struct event_list *list, struct copy_id_source id_source, struct metric *metric);
/*
 * Adds a hidden counter on each type of core that one event lacks and no other has. By its running time, a session
 * tells a thread that ran on such a core from one whose counter only had to wait for its turn.
 */
void hybrid_add_reference_counters(struct event_list *list, struct copy_id_source id_source, struct resolver *resolver);
