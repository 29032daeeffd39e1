/* perf's PMU/TERMS/ syntax, as in cpu/event=0x3c,umask=0/ and msr/tsc/. The terms and events come from sysfs. */
#pragma once

#include "events/parse/encoding.h"

/* `terms` is what stands between the slashes. */
bool pmu_terms_encode(const struct pmu *pmu, const char *terms, struct encoding *encoding, struct error *err);
/* Adds the events that a PMU names, as owned strings. */
void pmu_terms_list_events(const struct pmu *pmu, struct vector *names);
bool pmu_terms_has_event(const struct pmu *pmu, const char *name);
/* pmu_terms_encode() for a generic event, as in cs/name=switches/. It takes only the terms that all events have. */
bool pmu_terms_encode_generic(struct event_code code, const char *name, const char *terms, struct encoding *encoding,
                              struct error *err);
/* Parses a raw code such as r01c2. */
bool pmu_terms_parse_raw(const char *name, uint64_t *config);
