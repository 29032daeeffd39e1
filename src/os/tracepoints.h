/* Lists the kernel's tracepoints and finds their ids in tracefs, which it never mounts. Main thread only. */
#pragma once

#include <stdint.h>

#include "src/base/error.h"
#include "src/base/vector.h"

/* False, with the cause and the remedy, if this user cannot list the tracepoints. */
bool tracepoints_check(struct error *why);

/* These add sorted strings for the caller to free: systems like sched, and tracepoints like sched:sched_switch. */
void tracepoints_list_systems(struct vector *names);
void tracepoints_list(const char *system, struct vector *names);

/* Adds the names that a pattern like sched:* matches in any letter case, as tracepoints_list() does. */
void tracepoints_match(const char *pattern, struct vector *names);

/* The id of a tracepoint like sched:sched_switch, in any letter case. False if there is none. */
bool tracepoints_find(const char *name, uint64_t *id);
/* Whether each hit of a tracepoint adds a number of nanoseconds to its counter, and not 1. */
bool tracepoints_count_time(const char *name);
/*
 * Whether the tracepoint is one of system calls. While one is on, all system calls of the machine take a slower path.
 */
bool tracepoints_slow_all_calls(const char *name);
/* Describes a tracepoint by what its name implies: the kernel has no descriptions. */
void tracepoints_describe(const char *name, char *text, size_t size);
