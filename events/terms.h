/* perf's way of naming an event by a PMU's terms in sysfs, as in cpu/event=0x3c,umask=0/ and msr/tsc/. */
#pragma once

#include "events/encoding.h"

/* `terms` is what stands between the slashes. */
bool terms_encode(const struct pmu *pmu, const char *terms, struct encoding *encoding, struct error *err);
/* Adds the events that a PMU names, as owned strings. */
void terms_list_events(const struct pmu *pmu, struct vector *names);
bool terms_has_event(const struct pmu *pmu, const char *name);
