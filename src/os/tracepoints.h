/* The kernel's tracepoints, through libtracefs. Main thread only. Nothing here mounts tracefs. */
#pragma once

#include <stdint.h>

#include "src/base/error.h"
#include "src/base/vector.h"

/* False, with the cause and the remedy, if this user cannot list them. */
bool tracepoints_check(struct error *why);

/* Both add owned strings in order. The second's are like sched:sched_switch. */
void tracepoints_list_systems(struct vector *names);
void tracepoints_list(const char *system, struct vector *names);

/* Of a name like sched:sched_switch, in any letter case. False if there is none. */
bool tracepoints_find(const char *name, uint64_t *id);
/* Whether each hit adds some nanoseconds, not 1. */
bool tracepoints_count_time(const char *name);
/* The kernel has no descriptions of them; this says what the name implies. */
void tracepoints_describe(const char *name, char *text, size_t size);
