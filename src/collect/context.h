/*
 * What all parts of a live run share: its target, its events, the present interval, and the limits that they draw on.
 * Like everything in src/collect, it belongs to the collector thread.
 */
#pragma once

#include "src/base/clock.h"
#include "src/base/u64.h"
#include "src/collect/overhead_budget.h"
#include "src/os/locked_memory.h"
#include "src/perf/counters.h"

/* What has kept counters from opening or running at some point of the run. The user is told of each once. */
struct shortages {
	bool descriptors, locked_memory, permission;
	bool exit_records; /* Threads have exited faster than the BPF engine could take their figures. */
	struct counter_failures counters;
};

struct context {
	const struct target *target;
	struct event_list *events; /* Retained. */
	bool is_attaching; /* The engine is being opened. It drops what it measures until then. */
	bool awaiting_exec; /* The started command has been forked, but is still held before its exec. */
	bool is_detailed, reads_cgroups, may_fetch; /* As in `struct live_setup`. */
	bool needs_no_tasks; /* The run only prints a profile of whole CPUs. */
	pid_t own_pid;
	/* The collector's epoll set. An engine adds descriptors with a 32-bit id of its choice as their data. */
	int epoll_fd;
	uint64_t interval_begin_ns;
	uint64_t interval_ns; /* The length that intervals are meant to have. */
	struct locked_memory locked_memory;
	struct overhead_budget budget;
	struct shortages shortages;
};

/* The unknown count of a task that was not measured from the beginning of the interval until `now_ns`. */
static inline struct count context_missed_until(const struct context *context, uint64_t now_ns)
{
	return context->is_attaching ? (struct count){ 0 }
	                             : count_unknown(VALUE_NOT_COUNTED, delta_u64(context->interval_begin_ns, now_ns));
}
