/* Expands the patterns in a list of events, such as sched:*, into the tracepoints that they match. Main thread only. */
#pragma once

#include "events/plan/resolver.h"
#include "events/sets/spec.h"

/*
 * Adds to `names` the events that a pattern matches, each with the pattern's modifiers, for the caller to free. In a
 * replay they are the recorded ones. False if there is none, or more than can be counted at a time.
 */
bool wildcards_match(const struct resolver *resolver, const char *pattern, struct vector *names, struct error *err);

/* The pattern with the most matches. Zeroed means that there was none. */
struct widest_pattern {
	char text[EVENT_NAME_SIZE];
	size_t matches;
};

/*
 * Adds copies of `specs` to `expanded`, replacing each pattern by its matches. A pattern that fails is kept as it is.
 */
void wildcards_expand(const struct resolver *resolver, const struct vector *specs, struct vector *expanded,
                      struct widest_pattern *widest);
/* Sets the error for a pattern whose matches do not fit, alone or beside the other events. Returns false. */
bool wildcards_refuse(const char *pattern, size_t matches, struct error *err);
