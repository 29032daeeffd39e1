/* perf_event_open, and trials of it. */
#pragma once

#include <linux/perf_event.h>
#include <sys/types.h>

#include "src/model/event.h"

/* A clock counts kernel time even when told not to, so this scope needs no privilege and loses nothing. */
#define CLOCK_SCOPE SCOPE_USER

/* A plain counter of `code`, not yet enabled. */
struct perf_event_attr perf_attributes(struct event_code code, enum event_scope scope);
/* Counts on whichever CPU `tid` runs. A descriptor, or -1 with errno set. */
int perf_open(struct perf_event_attr *attributes, pid_t tid, int leader_fd);

struct event_code perf_task_clock(void);
bool perf_is_software(struct event_code code);

/* Opens and closes a counter that never runs. 0, or the errno of the refusal. A tid of 0 is the caller. */
int perf_try(struct event_code code, enum event_scope scope, pid_t tid);
/* Counts a short loop of our own. False if the counter ran and saw nothing, as some hypervisors' do. */
bool perf_sees_work(struct event_code code);
