/*
 * Perf events that copy a probed thread's registers and stack, so that a call can be explained: at each entry of a
 * measured function, at each millisecond of CPU time and, with the permission to sample the kernel, whenever the thread
 * leaves its CPU. The copies are large, so they have a ring of their own, and losing one loses no call. For the same
 * reason an entry needs a second breakpoint or uprobe. For a request that takes no stacks there is only a slower clock,
 * which tells where the thread runs. Belongs to the thread that opened it.
 */
#pragma once

#include "src/base/vector.h"
#include "src/perf/perf_record.h"
#include "src/perf/probes/probe_group.h"

/* The CPU time between two samples. It is no round number, so as not to keep step with a timer of the target. */
#define STACK_EVENTS_PERIOD_NS UINT64_C(1003000)

enum stack_copy_cause {
	COPIED_AT_ENTRY,
	COPIED_BY_CLOCK,
	COPIED_AT_SWITCH,
};

struct stack_events;

/*
 * Opens the events with a ring of at most `ring_bytes`: on the setup's thread or, with a `cpu` of 0 or more, for that
 * thread and its future threads and children on that CPU. NULL if no useful ring fits, or the kernel refuses. Open the
 * probes first, so that they get the debug registers.
 */
struct stack_events *stack_events_open(const struct probe_group_setup *setup, int cpu, size_t ring_bytes);

/* All the functions below accept NULL. */
void stack_events_close(struct stack_events *events);
void stack_events_stop(struct stack_events *events);
size_t stack_events_locked_bytes(const struct stack_events *events);
size_t stack_events_count(const struct stack_events *events);
/* Turns the clock and the copies at switches on or off. They start off; the copies at entries are always on. */
void stack_events_set_sampling(struct stack_events *events, bool is_on);
bool stack_events_are_sampling(const struct stack_events *events);
/* Which copies the events cannot make, as bits of `enum call_lack`. */
unsigned stack_events_lacks(const struct stack_events *events, size_t site);
/* Sends an ioctl() to the second probe at a site, if it has one, to keep that in step with the first. */
void stack_events_control_site(struct stack_events *events, size_t site, unsigned long request, int argument);

bool stack_events_has_backlog(const struct stack_events *events);
/* Adds the samples that wait in the ring to `records`, as `struct perf_record`s for the caller to free. */
void stack_events_drain(struct stack_events *events, struct vector *records);
enum stack_copy_cause stack_events_cause(const struct sample *sample);
