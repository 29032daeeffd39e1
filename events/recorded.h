/* What a recording has counted, which stands in for the machine when names are resolved in a replay. */
#pragma once

#include "events/choice.h"
#include "events/metric.h"
#include "src/model/run.h"

struct recorded {
	const struct vector *events;
	const struct vector *definitions; /* Oldest first. */
	const char *limits;
};

/* By its name or, for a generic event, by any of its names. An error is the reason alone. */
bool recorded_resolve(const struct recorded *recorded, const char *name, struct event *event, struct error *err);
/* Adds its events, as far as they fit, and its latest metrics, leaving room for this many others. */
void recorded_choose(const struct recorded *recorded, size_t other_metrics, struct choice *choice);
/* Lets a metric that the run had too read the same counters as then. False if the run did not have it. */
bool recorded_group(const struct recorded *recorded, struct metric *metric);

struct definition recorded_define(const struct metric *metric);
