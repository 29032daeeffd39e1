/*
 * What a call request's probes cost a thread at each hit and at each context switch. pfmtop measures that by probing an
 * empty function of its own, which also shows whether a method of probing works here. Belongs to one thread.
 */
#pragma once

#include "src/perf/probes/probe_group.h"

/* What a thread pays in interrupts and cold caches when its probes are opened and closed once. */
#define PROBE_OPENING_NS 30000.0
/* What a new thread pays for creating and destroying its copy of one inherited perf event. */
#define PROBE_INHERITED_EVENT_NS 2000.0
/* What sampling adds to a context switch in a VM, where that is highest: a timer is set, and a stack may be copied. */
#define PROBE_SAMPLED_SWITCH_NS 9000.0

enum {
	MAX_BREAKPOINTS = 16, /* No CPU has more debug registers. */
	MAX_SWITCH_MEASUREMENTS = 5,
};

struct method_overhead {
	bool was_tried;
	int error_number; /* Why the method does not work; or 0. */
	struct call floor; /* The least that the method's probes add to a call's amounts. */
	uint64_t hit_ns; /* All the time that one hit takes from the thread. */
};

/* The cost of a context switch. Other programs disturb the measurement, so several are made and a high one is used. */
struct switch_cost {
	uint64_t measured_ns[MAX_SWITCH_MEASUREMENTS]; /* In rising order. */
	size_t count;
	double charged_ns; /* The cost that has been charged since the last measurement began. */
};

/* Set the context and the request; the rest starts as zeros. */
struct probe_overhead {
	struct probe_context *context;
	const struct call_request *request;
	struct method_overhead methods[PROBE_METHOD_COUNT];
	struct switch_cost switches[MAX_BREAKPOINTS + 1]; /* By the number of breakpoints. */

	/* The measurement of a switch that a background thread is making: */
	pthread_t thread;
	bool has_thread;
	size_t thread_breakpoints;
	uint64_t thread_result_ns;
};

/* Measures a method, if that has not been done yet. Returns 0, or the errno with which the kernel refuses it. */
int probe_overhead_try(struct probe_overhead *overhead, enum probe_method method);
double probe_overhead_of_hits(const struct probe_overhead *overhead, enum probe_method method, uint64_t hits);
/* What the clock of the stack events costs a thread that runs for this long. */
double probe_overhead_of_sampling(const struct probe_overhead *overhead, double cpu_ns);
/*
 * What `switches` context switches cost, in nanoseconds. It uses a typical cost at first, and starts a measurement once
 * they add up to a cost that matters.
 */
double probe_overhead_of_switches(struct probe_overhead *overhead, size_t breakpoints, uint64_t switches);
/* Waits for a measurement that is under way, which takes some 20 ms. */
void probe_overhead_free(struct probe_overhead *overhead);
