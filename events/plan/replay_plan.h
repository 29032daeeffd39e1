/* Planning in a replay, where the events and metrics of the recording take the place of what the machine can count. */
#pragma once

#include "events/plan/metric.h"
#include "events/sets/choice.h"
#include "src/model/recorded_settings.h"

struct recorded_events {
	const struct vector *events;
	const struct vector *definitions; /* The recorded `struct metric_definition`s, oldest first. */
	const char *limits;
};

/* Finds a recorded event by its name or, for a generic event, by any of its names. An error does not name the event. */
bool replay_plan_resolve(const struct recorded_events *recorded, const char *name, struct event *event,
                         struct error *err);
/*
 * Adds to the choice the recorded events that fit, and the latest recorded metrics, leaving room for `other_metrics`.
 */
void replay_plan_choose(const struct recorded_events *recorded, size_t other_metrics, struct choice *choice);
/*
 * Sets `grouped_ids`, so that a metric reads the same counters as in the recorded run. False if the run did not have
 * this metric.
 */
bool replay_plan_group(const struct recorded_events *recorded, struct metric *metric);

/* A recorded metric, as one to show if its events are there. */
struct spec replay_plan_spec(const struct metric_definition *definition);
struct metric_definition metric_to_definition(const struct metric *metric);
