/* What the probes themselves cost, measured on an empty function of our own. */
#pragma once

#include "src/perf/probes/probe_group.h"

struct probe_overhead {
	struct call least; /* The least that they add to a call's amounts. */
	uint64_t hit_ns; /* What one hit takes from the thread in all. */
};

/* It is also the trial of the method. 0 or an errno. `slow_fds` is as for probe_group_close(). */
int probe_overhead_measure(const struct call_request *request, enum probe_method method, struct probe_overhead *floor,
                           struct id_list *slow_fds);
/*
 * What a trigger's counters and this many breakpoints cost a thread each time that it gets a CPU; 0 on failure. It
 * takes some 20 ms, and pins the calling thread.
 */
uint64_t probe_overhead_measure_switch_ns(const struct call_request *request, size_t breakpoints);
