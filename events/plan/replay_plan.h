/* What a recording has counted, which stands in for the machine when names are resolved in a replay. */
#pragma once

#include "events/plan/metric.h"
#include "events/sets/choice.h"
#include "src/model/run_info.h"

struct recorded_events {
	const struct vector *events;
	const struct vector *definitions; /* Oldest first. */
	const char *limits;
};

/* By its name or, for a generic event, by any of its names. An error is the reason alone. */
bool replay_plan_resolve(const struct recorded_events *recorded, const char *name, struct event *event,
                         struct error *err);
/* Adds its events, as far as they fit, and its latest metrics, leaving room for this many others. */
void replay_plan_choose(const struct recorded_events *recorded, size_t other_metrics, struct choice *choice);
/* Lets a metric that the run had too read the same counters as then. False if the run did not have it. */
bool replay_plan_group(const struct recorded_events *recorded, struct metric *metric);

struct metric_definition metric_to_definition(const struct metric *metric);
