/* Measures what probes cost each thread and process, and the CPU time that those spend without them. */
#pragma once

#include "src/calls/prices.h"
#include "src/calls/probed_process.h"

/* What a process has used since its last reading. */
struct overhead_meter_reading {
	double cpu_ns; /* Of the threads that pay for the probes, with that cost. */
	double cost_ns;
	double dearest_ns; /* The largest part of the cost that one thread has paid. */
	size_t hit_threads; /* How many had hits. */
};

/* Before a process's first probes. `is_partial` says that only some of its threads are measured. */
void overhead_meter_begin(struct probed_process *host, bool is_partial);
/* `uprobes_linger` says that uprobes which have been given up may still be in its code. */
struct overhead_meter_reading overhead_meter_read(struct probed_process *host, struct prices *prices,
                                                  bool uprobes_linger);
/* Charges a thread for what it has used since the last time. The process's next reading includes that. */
void overhead_meter_charge(struct probed_thread *strand, struct prices *prices);
/* The same for a cost that its usage does not show. */
void overhead_meter_add_cost(struct probed_thread *strand, double cost_ns);

/* From now on, the thread's CPU time counts as missed; for a newborn one, all of it does. */
void overhead_meter_begin_gap(struct probed_thread *strand, bool is_newborn);
/* Brings a thread's missed time up to date, if it is in a gap. */
void overhead_meter_follow_gap(struct probed_thread *strand, bool ends);
/* Adds the time that the process has missed in threads which came and went during gaps. */
void overhead_meter_add_unseen(const struct probed_process *host, struct call_coverage *coverage);
