/*
 * Estimates what probes have cost each thread and process, from its hits and context switches, and measures the CPU
 * time that it spends in gaps, when it has no probes.
 */
#pragma once

#include "src/calls/probed_process.h"
#include "src/perf/probes/probe_overhead.h"

/* What a process has used since its previous reading. */
struct overhead_meter_reading {
	double cpu_ns; /* The CPU time of the threads that the probes slow, including `cost_ns`. */
	double cost_ns;
	double max_thread_cost_ns; /* The largest part of the cost that one thread has paid. */
	size_t hit_threads; /* How many threads had hits. */
};

/* Call before a process's first probes. */
void overhead_meter_begin(struct probed_process *process, bool measures_some_threads);
struct overhead_meter_reading overhead_meter_read(struct probed_process *process, struct probe_overhead *overhead);
/* Charges a thread for its hits and switches since it was last charged. The process's next reading includes that. */
void overhead_meter_charge(struct probed_thread *thread, struct probe_overhead *overhead);
/* Charges a thread a cost that its hits and switches do not show. */
void overhead_meter_add_cost(struct probed_thread *thread, double cost_ns);

/* Starts a gap: the thread has no probes, so its CPU time counts as missed. With `is_new`, so does its time so far. */
void overhead_meter_begin_gap(struct probed_thread *thread, bool is_new);
/* If the thread is in a gap, brings its missed time up to date, and ends the gap if asked to. */
void overhead_meter_count_gap(struct probed_thread *thread, bool ends_gap);
/* Adds to `coverage` the missed CPU time of threads that started and exited while the process had no probes. */
void overhead_meter_add_unseen(const struct probed_process *process, struct call_coverage *coverage);
