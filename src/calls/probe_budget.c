#include "src/calls/probe_budget.h"

#include <math.h>

/* Costs are estimates, so only this part of the budget is spent. */
static const double used_share = 0.8;
/* Windows grow while they measure fewer calls than this for each call that their end cuts off. */
static const uint64_t measured_for_each_cut = 10;

void probe_budget_charge(struct probe_budget *budget, double *pool_ns, double share, double cpu_ns, double cost_ns)
{
	double saved_ns = budget->saved_ns + used_share * share * fmax(cpu_ns - cost_ns, 0) - cost_ns;
	/* A process pays its own debts from the pool, and the debts of those that have ended from its savings. */
	double drawn_ns = saved_ns < 0 && *pool_ns > 0   ? fmin(-saved_ns, *pool_ns)
	                  : saved_ns > 0 && *pool_ns < 0 ? -fmin(saved_ns, -*pool_ns)
	                                                 : 0;

	*pool_ns -= drawn_ns;
	budget->saved_ns = fmin(saved_ns + drawn_ns, PROBE_BUDGET_LIMIT_NS - fmax(*pool_ns, 0));
}

double probe_budget_left(const struct probe_budget *budget, double pool_ns)
{
	return budget->saved_ns + pool_ns;
}

void probe_budget_end_window(struct probe_budget *budget, double shortest_ns, uint64_t measured, uint64_t cut_off)
{
	/* Short windows delay a process least at a time, but long calls do not fit into them. */
	double factor = measured < measured_for_each_cut * cut_off ? 2 : 0.8;

	budget->window_ns = fmin(fmax(factor * budget->window_ns, shortest_ns), PROBE_BUDGET_LIMIT_NS);
}

bool probe_budget_allows_window(const struct probe_budget *budget, double pool_ns)
{
	return probe_budget_left(budget, pool_ns) >= budget->window_ns;
}

void probe_budget_close(const struct probe_budget *budget, double *pool_ns)
{
	*pool_ns = fmin(*pool_ns + budget->saved_ns, PROBE_BUDGET_LIMIT_NS);
}
