/* Which counters to open for an event. A CPU with several types of core has a PMU for each, and a counter on each. */
#pragma once

#include "events/parse/encoding.h"

/* Opens and closes a part's counter. 0, or the errno of the refusal. It may adapt the part to its PMU. */
typedef int core_pmus_trial(struct event_part *part, const void *context);

bool core_pmus_can_count(const struct encoding *encoding);
/* Gives the event the parts that pass the trial. Returns 0, or the last refusal if none does. */
int core_pmus_choose_parts(const struct vector *pmus, const struct encoding *encoding, core_pmus_trial *trial,
                           const void *context, struct event *event);
