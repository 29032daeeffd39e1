/*
 * What counting costs one process. The process earns credit by its CPU time, at the budget's rate, and each context
 * switch or birth under a counter spends some. In debt it is over the budget, and its costly threads lose counters.
 */
#pragma once

#include "src/collect/budget.h"

struct overhead {
	double credit_ns;
	double cost_ns; /* In this interval. */
	double residue_ns; /* What its spared threads pay, or would, for having had counters; in the present reading. */
	double residue_load; /* The same at the last reading, as a share of a CPU; 0 if that is well within the budget.
	                      */
	unsigned tally_counters; /* That each of its threads carries besides its own session. */
	bool is_over;
	bool ends_threads; /* One has exited while the process lived on, so the tally sees what no session does. */
};

/* What a thread has done that counters make it pay for. */
struct activity {
	double timeslices, births, tracepoint_hits;
	uint64_t wall_ns;
};

/* What that costs with `own` counters in the thread's session, and `inherited` ones that its new tasks get too. */
double overhead_cost_ns(const struct budget *budget, const struct activity *activity, unsigned own, unsigned inherited);
/* What it costs a thread that has had counters, while any other has some. */
double overhead_residue_ns(const struct activity *activity);

void overhead_earn(struct overhead *overhead, const struct budget *budget, double cpu_ns);
void overhead_pay(struct overhead *overhead, double cost_ns);
/*
 * After a reading of the process, which has used `cpu_ns` in `wall_ns`: covers a small debt from the budget's slack,
 * and bounds what is carried on.
 */
void overhead_settle(struct overhead *overhead, struct budget *budget, double cpu_ns, uint64_t wall_ns);

/* By what share a cost has slowed tasks that used `cpu_ns`, the cost included, in an interval of `wall_ns`. */
double overhead_slowdown(double cost_ns, double cpu_ns, uint64_t wall_ns);
