/* Keeps metrics and scaling true on a hybrid CPU, where some events exist on only some of the types of core. */
#pragma once

#include "events/plan/grouping.h"
#include "events/plan/metric.h"
#include "events/plan/resolver.h"

/*
 * False if no type of core counts all of the metric's events, so that the metric would mix counts of different cores.
 */
bool hybrid_metrics_check_metric(const struct event_list *list, const struct metric *metric, struct error *why);
/* Whether the metric names the PMU of one type of core, and also has an event that all types count. */
bool hybrid_metrics_mixes_as_written(const struct event_list *list, const struct metric *metric);
/*
 * Points the metric's `grouped_ids` at events that all count on the same types of core, by adding copies that leave the
 * other types out. False if the list has no room for a copy.
 */
bool hybrid_metrics_narrow_metric(struct event_list *list, struct copy_id_source id_source, struct metric *metric);
/*
 * Adds a hidden counter on each type of core on which no event of the list counts. Its running time tells a thread that
 * ran on such a core from one whose counters were only multiplexed.
 */
void hybrid_metrics_add_reference_counters(struct event_list *list, struct copy_id_source id_source,
                                           struct resolver *resolver);
