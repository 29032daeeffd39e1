/*
 * The arithmetic of what counting costs a process. The process earns credit by its CPU time, at the budget's rate, and
 * each context switch or new task under a counter spends some. A process in debt is over the budget.
 *
 * A thread that has had counters keeps an empty perf context, which the kernel visits at each of its context switches
 * for as long as any thread of the machine has a counter. That cost is called the empty-context overhead here.
 */
#pragma once

#include "src/collect/overhead_budget.h"

struct counting_credit {
	double credit_ns;
	double cost_ns; /* What counting has cost the process in this interval. */
	/* The empty-context overhead of the threads that have lost their counters, or are about to, in this reading. */
	double empty_context_ns;
	/* The empty-context overhead at the last reading, as a share of a CPU; 0 if it was well within the budget. */
	double empty_context_load;
	bool is_over;
};

/* What a thread has done that counters make it pay for. */
struct thread_activity {
	double timeslices, births, tracepoint_hits;
	uint64_t wall_ns;
};

/* What the activity costs with `own` counters in the thread's session, and `inherited` ones that new tasks get too. */
double counting_credit_cost_ns(const struct overhead_budget *budget, const struct thread_activity *activity,
                               unsigned own, unsigned inherited);
double counting_credit_empty_context_ns(const struct thread_activity *activity);

void counting_credit_earn(struct counting_credit *overhead, const struct overhead_budget *budget, double cpu_ns);
void counting_credit_pay(struct counting_credit *overhead, double cost_ns);
/*
 * Ends a reading of a process that has used `cpu_ns` in `wall_ns`. Pays a small debt from the budget's `slack_ns`,
 * which all processes share, and limits the credit or debt that is carried forward.
 */
void counting_credit_settle(struct counting_credit *overhead, struct overhead_budget *budget, double cpu_ns,
                            uint64_t wall_ns);
