/* An event's name as perf, libpfm4 or PAPI spell it, in any letter case. Main thread only. */
#pragma once

#include "events/parse/encoding.h"

/*
 * `pmus` is from sysfs_list_pmus(). An error with the status of a wrong command line stands by itself; any other says
 * why the event, which it calls "it", is not to be had here.
 */
bool encode_event(const struct vector *pmus, const char *name, struct encoding *encoding, struct error *err);
/* The length of a name without perf's modifiers. */
size_t encode_base_length(const char *name);
/* The code in words, also for another CPU's event; or why there is none. */
void encode_describe(const struct vector *pmus, const char *name, char *text, size_t size);
