/*
 * Counts the events that the kernel does not account by itself. Each has a perf counter on every CPU, which the hook
 * reads at context switches and books to the thread that ran. A turn is the time between two collections of these sums,
 * normally one interval.
 */
#pragma once

#include "src/collect/bpf/amounts.h"
#include "src/collect/bpf/hooks.h"
#include "src/collect/context.h"

struct cpu_counters;

/* Whether a thread's count of the event is what the counters of its CPUs gain while it runs, at a bounded cost. */
bool cpu_counters_can_count(const struct event *event);

/* Counts nothing until the first turn begins. */
struct cpu_counters *cpu_counters_open(struct hooks *hooks, struct context *context);
void cpu_counters_close(struct cpu_counters *counters);
/* How many more descriptors would be needed to count the events `to`. */
long cpu_counters_growth(const struct cpu_counters *counters, const struct event_list *to);

/*
 * Ends the turn and begins the next with the context's events, or with none if `stops`. `threads` is the number of
 * threads to make room for. Returns 0, or the errno with which a CPU has refused all counters.
 */
int cpu_counters_next_turn(struct cpu_counters *counters, size_t threads, bool stops);
/* Whether any event is being counted. */
bool cpu_counters_are_on(const struct cpu_counters *counters);

/* What counting has meant for one thread in a turn. */
struct booked_counts {
	bool is_spared;
	double cost_ns; /* What reading the counters has cost the thread. */
};

/*
 * Adds to a row what a thread has counted in the turn that ended last. `thread` is as in `struct sums_key`. With
 * `has_gap`, the thread is known to have had time slices that were not counted.
 */
struct booked_counts cpu_counters_book(const struct cpu_counters *counters, uint64_t thread, uint64_t cpu_ns,
                                       bool has_gap, struct row_builder *row);
