/*
 * The overhead budget of probes, as a token bucket. A process earns credit as it runs, and spends it while it has
 * probes. All processes share a pool of credit, which starts full, so that a short run is measured without gaps. Pure
 * arithmetic.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* What the pool starts with, and the most that the pool or a process can save up. */
#define PROBE_BUDGET_LIMIT_NS 250e6

/* One process's credit. Zeroed means none. */
struct probe_budget {
	double saved_ns; /* Negative for a debt. */
	double window_ns; /* The credit that the process needs to get probes again; 0 until it has first lost them. */
};

/*
 * Books a period in which the process used `cpu_ns`, of which the probes took `cost_ns`. `share` is the budget: the
 * share by which probes may slow the process.
 */
void probe_budget_charge(struct probe_budget *budget, double *pool_ns, double share, double cpu_ns, double cost_ns);
/* What the process may still spend. */
double probe_budget_left(const struct probe_budget *budget, double pool_ns);
/* Sizes the next window by how many calls the last one has measured, and how many its end has cut off. */
void probe_budget_end_window(struct probe_budget *budget, double shortest_ns, uint64_t measured, uint64_t cut_off);
bool probe_budget_allows_window(const struct probe_budget *budget, double pool_ns);
/* When a process ends, what it has saved or owes goes to the pool, for the processes to come. */
void probe_budget_close(const struct probe_budget *budget, double *pool_ns);
