/*
 * The most by which pfmtop may slow its target, and an estimate of how much it does. A slowdown is a share of the
 * target's CPU time. Counting, timing waits, sampling and probes each ask for their allowance here, keep to it by their
 * own means, and report what they have cost.
 */
#pragma once

#include "src/model/snapshot.h"
#include "src/model/target.h"

/* The ways in which pfmtop slows a target, cheapest first. They share one budget. */
enum cost_source {
	COST_COUNTING,
	COST_WAITS,
	COST_SAMPLING,
	COST_PROBES,
	COST_SOURCE_COUNT,
};

/* To set one up, zero it, set `target` and call overhead_budget_set_events(). */
struct overhead_budget {
	const struct target *target;
	/* All four lists are retained. */
	struct event_list *events;
	struct event_list *in_full; /* The events that are counted "in full": the budget does not limit them. */
	struct event_list *in_full_beyond_proc; /* The events of `in_full` that /proc does not have. */
	struct event_list *windowed; /* The other events that /proc does not have. They may get counting windows. */

	double switch_overhead_ns; /* What a session with all the events costs its thread at each context switch. */
	struct calibration *calibration; /* The measurement of `switch_overhead_ns` under way; or NULL. */
	bool has_sessions; /* Set by the session engine. No other needs `switch_overhead_ns`. */
	/* Every thread has a sampling clock without a budget, which costs it far more at each switch than its counters.
	 */
	bool samples_threads_in_full;
	bool is_calibrated; /* The measurement has been started for the present events. */

	double slack_ns; /* See overhead_budget_slack_ns(). */
	uint64_t slack_updated_ns;

	/* The most that each source has slowed a process, in this interval and in the one before. */
	double shares[COST_SOURCE_COUNT], last_shares[COST_SOURCE_COUNT];
	struct target_overhead interval, total;
	double probes_ns; /* The part of the total's CPU time that went to probes. */
	/* The target's CPU time so far, by which each interval's slowdown is weighted in `total`. */
	double total_cpu_ns;
};

void overhead_budget_set_events(struct overhead_budget *budget, struct event_list *events);
void overhead_budget_free(struct overhead_budget *budget);

/*
 * The share of a process's CPU time that one source may take; 0 for no limit. `is_asked_for` says that the user has
 * named both the target and what is measured; there is then no limit unless --budget is given.
 */
double overhead_budget_allowance(const struct overhead_budget *budget, enum cost_source source, bool is_asked_for);
/* By what share a cost has slowed tasks that used `cpu_ns`, the cost included, in an interval of `wall_ns`. */
double overhead_budget_slowdown(double cost_ns, double cpu_ns, uint64_t wall_ns);
/* Adds what a source has cost all tasks in this interval, and the largest share by which it has slowed a process. */
void overhead_budget_add_cost(struct overhead_budget *budget, enum cost_source source, double cpu_ns,
                              double worst_share);

/*
 * The share beyond which counting is made cheaper. Never 0: even without a budget, a thread past this share gives up
 * the counters that its events do not need.
 */
double overhead_budget_counting_limit(const struct overhead_budget *budget);
/* What this many counters on a thread cost it at each context switch. */
double overhead_budget_switch_overhead_ns(const struct overhead_budget *budget, unsigned counters);
/*
 * A tiny allowance for the whole target, which processes may take from `slack_ns` beyond their own share. It lets a
 * process that hardly runs keep its counters, although they take a large share of that little time.
 */
double overhead_budget_slack_ns(struct overhead_budget *budget);

/* Returns the interval's overhead. `target_cpu_ns` is what the whole target used in it. */
struct target_overhead overhead_budget_end_interval(struct overhead_budget *budget, double target_cpu_ns);
