/* Wraps the perf_event_open system call, and finds out by trial what the kernel allows and what the PMU can count. */
#pragma once

#include <linux/perf_event.h>
#include <sys/types.h>

#include "src/model/event.h"

/* The scope for opening a clock. A clock counts kernel time regardless, and this scope needs no privilege. */
#define CLOCK_SCOPE SCOPE_USER

/* A thread on whichever CPU it runs, or a CPU with whatever runs on it. The other field is -1. */
struct perf_place {
	pid_t tid;
	int cpu;
};

#define PERF_SELF perf_on_thread(0)

static inline struct perf_place perf_on_thread(pid_t tid)
{
	return (struct perf_place){ tid, -1 };
}

static inline struct perf_place perf_on_cpu(int cpu)
{
	return (struct perf_place){ -1, cpu };
}

/* A plain counter of `code`, not yet enabled. */
struct perf_event_attr perf_attributes(struct event_code code, enum event_scope scope);
/* Calls perf_event_open. Returns the descriptor, or -1 with errno set. */
int perf_open(struct perf_event_attr *attributes, struct perf_place place, int leader_fd);

struct event_code perf_task_clock(void);
bool perf_is_software(struct event_code code);

/* Opens and closes a counter that never runs. 0, or the errno of the refusal. */
int perf_try(struct event_code code, enum event_scope scope, struct perf_place place);
/* Like perf_try(), but sets `exclude_guest` in the code if the PMU refuses the event without it. */
int perf_try_or_exclude_guest(struct event_code *code, enum event_scope scope, struct perf_place place);
/*
 * Checks the permission to count a thread: 0, or the errno of the refusal. If possible it avoids giving the thread a
 * perf context, which the kernel would keep.
 */
int perf_try_thread_permission(pid_t tid);
/* Checks the permission to count on CPUs, without putting a counter on any: 0, or the errno of the refusal. */
int perf_try_cpu_permission(void);
/*
 * Whether the PMU can count all the members at once, beside pinned counters such as the NMI watchdog's. `pmu` is as in
 * `struct event_part`.
 */
bool perf_group_fits(const char *pmu, const struct perf_event_attr *members, size_t count);
/*
 * Runs a small load in pfmtop that causes all common events, for up to a few milliseconds. False if the counter ran and
 * saw nothing, as one that a hypervisor filters does.
 */
bool perf_sees_work(struct event_code code);
