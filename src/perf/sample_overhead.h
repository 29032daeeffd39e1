/*
 * Measures the overhead that a sampling event puts on a task on this machine, for the sampling budget. It cannot be
 * assumed: programming a timer or a counter costs many times more in a VM than outside one.
 */
#pragma once

#include "src/perf/sample_layout.h"
#include "src/perf/tracepoint_hold.h"

enum {
	COPIED_BYTES_PER_NS = 10 /* How fast the kernel copies a stack, at least. */
};

/* Each cost is in nanoseconds of the task's CPU time. */
struct sample_overhead {
	double context_ns; /* Each time that a thread with any perf event gets a CPU. */
	double switch_ns; /* Each time that a thread gets a CPU while the sampling event is on. */
	double sample_ns; /* With a copy of the stack of at most the usual size. */
	double hit_ns; /* For each system call while those are sampled, whether or not it gives a sample. */
	double plain_call_ns; /* For comparison with `hit_ns`: a quick system call without any event. */
	double record_ns; /* For each sideband record, and each record of a context switch. */
	double inherit_ns; /* For each event that a new task inherits. */
	double sequence_step; /* How far sample_event_sequence() moves when the thread gets a CPU; 0 if it does not. */
};

/* Tries the event on the calling thread, which takes about two milliseconds. Adds a tracepoint to `hold`. */
struct sample_overhead sample_overhead_measure(const struct sampling *sampling, const struct sample_layout *layout,
                                               struct tracepoint_hold *hold);
