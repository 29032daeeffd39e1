/*
 * Chooses the counters, called parts, to open for one event. Usually that is one. A hybrid CPU has a PMU for each type
 * of core, and the event needs a counter on each.
 */
#pragma once

#include "events/parse/encoding.h"

/* Opens and closes a part's counter, and may adapt the part to its PMU. Returns 0, or the errno of the refusal. */
typedef int core_pmus_trial(struct event_part *part, const void *context);

bool core_pmus_can_count(const struct encoding *encoding);
/* Gives the event the parts that pass the trial. Returns 0, or the last errno if none passes. */
int core_pmus_choose_parts(const struct vector *pmus, const struct encoding *encoding, core_pmus_trial *trial,
                           const void *context, struct event *event);
