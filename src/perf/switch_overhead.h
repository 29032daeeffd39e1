/* What perf events cost the thread that they are on at each context switch: typical figures, and a measurement. */
#pragma once

#include <sys/types.h>

#include "src/model/event.h"

/* Any kind of perf events whose overhead is to be measured. */
struct switch_overhead_subject {
	void *(*open)(const void *argument, pid_t tid); /* Opens the events on a thread of pfmtop; NULL on failure. */
	void (*close)(void *opened); /* Accepts NULL. */
	const void *argument;
};

/*
 * Typical costs in nanoseconds, for software counters in a VM. The budget scales them by switch_overhead_measure_ns().
 */
enum {
	OVERHEAD_CONTEXT_NS = 630, /* At each context switch, for having any counter. */
	/*
	 * At each context switch, for having had a counter in the past. The kernel keeps a thread's emptied perf
	 * context, and visits it for as long as any thread of the machine has a counter.
	 */
	OVERHEAD_EMPTY_CONTEXT_NS = 220,
	OVERHEAD_COUNTER_NS = 270, /* At each context switch, for each counter. */
	OVERHEAD_HARDWARE_NS = 500, /* At each context switch, extra for each hardware counter. */
	OVERHEAD_TRACEPOINT_NS = 100, /* At each hit, for each counter. */
	OVERHEAD_TASK_EVENT_NS = 4000, /* For reporting a new task to pfmtop. */
	OVERHEAD_INHERIT_NS = 4000, /* For each counter that a new task inherits, and gives up at its exit. */
	OVERHEAD_OPEN_NS = 10000, /* For the interrupts that put a session on a running thread. */
};

/* What a session with these events typically costs at each context switch. */
uint64_t switch_overhead_typical_ns(const struct event_list *events);
/*
 * Measures what a session with these events costs at each context switch on this machine, with two threads that wake
 * each other. It takes some 20 ms, and pins the calling thread to its CPU. Returns 0 on failure.
 */
uint64_t switch_overhead_measure_ns(const struct event_list *events);
uint64_t switch_overhead_measure_subject_ns(const struct switch_overhead_subject *subject);
