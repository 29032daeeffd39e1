/* What counting costs the threads, as far as it comes from their context switches, and the most that it may. */
#pragma once

#include "src/model/snapshot.h"
#include "src/model/target.h"

/* The ways in which pfmtop slows a target. They share one budget. */
enum cost_source {
	COST_COUNTING,
	COST_SAMPLING,
	COST_PROBES,
	COST_SOURCE_COUNT,
};

/* Set the target and the limit, and call budget_set_events(). */
struct budget {
	const struct target *target;
	double shares[COST_SOURCE_COUNT]; /* In this interval, the most that each has slowed a process. */
	double limit; /* A share of any thread's wall time; 0 for none. */
	struct event_list *events; /* Retained. */
	uint64_t toll_ns; /* For each time that a counted thread gets a CPU. */
	struct toll_survey *survey; /* While the toll is being measured. */
	bool toll_is_current;
	struct target_cost interval, total;
};

void budget_set_events(struct budget *budget, struct event_list *events);
void budget_free(struct budget *budget);

/*
 * The share of a process's CPU time that one source of cost may take; 0 for no limit. `is_asked_for` says that the user
 * has named what is measured, for a target that they have named too. That is measured in full unless --budget is given.
 */
double budget_allowance(const struct budget *budget, enum cost_source source, bool is_asked_for);
/* Books what a source has cost all tasks in this interval, and the largest share by which it slowed a process. */
void budget_add_cost(struct budget *budget, enum cost_source source, double cpu_ns, double worst_share);

/* The share of `wall_ns` that a session costs, or would cost, a thread that got a CPU this often. */
double budget_share(const struct budget *budget, uint64_t timeslices, uint64_t wall_ns);
/* Books that a thread has paid this share of `wall_ns`. */
void budget_charge(struct budget *budget, double share, uint64_t wall_ns);
/* Returns the interval's cost. Has the toll measured once it matters. */
struct target_cost budget_end_interval(struct budget *budget);
