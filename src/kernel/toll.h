/* What counters cost the thread that they are on. */
#pragma once

#include <sys/types.h>

#include "src/model/event.h"

/* Any kind of perf events whose toll is to be measured. */
struct toll_subject {
	void *(*open)(const void *argument, pid_t tid); /* On that thread of ours; NULL on failure. */
	void (*close)(void *opened); /* Takes NULL. */
	const void *argument;
};

/* Typical costs in nanoseconds, for software counters in a VM. The budget scales them by toll_measure_ns(). */
enum {
	TOLL_CONTEXT_NS = 630, /* At each context switch, for having any counter. */
	/*
	 * At each context switch, for having had one. The kernel keeps a thread's emptied perf context, and visits it
	 * for as long as any thread of the machine has a counter.
	 */
	TOLL_RESIDUE_NS = 220,
	TOLL_COUNTER_NS = 270, /* At each context switch, for each counter. */
	TOLL_HARDWARE_NS = 500, /* On top of that, for each one in the PMU. */
	TOLL_TRACEPOINT_NS = 100, /* At each hit, for each counter. */
	TOLL_NEWS_NS = 4000, /* For telling us of a new task. */
	TOLL_INHERIT_NS = 4000, /* For each counter that a new task inherits, and gives up at its exit. */
	TOLL_OPEN_NS = 10000, /* For the interrupts that put a session on a running thread. */
};

/* What a session with these events typically costs at each context switch. */
uint64_t toll_guess_ns(const struct event_list *events);
/*
 * The same on this machine, from two threads of our own that wake each other. It takes some 20 ms, and pins the calling
 * thread. 0 on failure.
 */
uint64_t toll_measure_ns(const struct event_list *events);
uint64_t toll_measure_subject_ns(const struct toll_subject *subject);
