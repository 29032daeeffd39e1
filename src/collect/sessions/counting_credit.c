#include "src/collect/sessions/counting_credit.h"

#include <math.h>

#include "src/base/clock.h"
#include "src/base/u64.h"
#include "src/perf/switch_overhead.h"

/* A thread that gets a CPU less often than this finds the counters' data gone from the caches, and pays more. */
static const double cold_after_ns = 100.0 * NS_PER_US;
static const double cold_factor = 1.5;
/* As the CPU time that earns them. */
static const double most_credit_ns = 100.0 * NS_PER_MS;
static const double most_debt_ns = 1.0 * NS_PER_SECOND;

static double weighted_timeslices(const struct thread_activity *activity)
{
	return activity->timeslices *
	       ((double)activity->wall_ns > cold_after_ns * activity->timeslices ? cold_factor : 1);
}

double counting_credit_empty_context_ns(const struct thread_activity *activity)
{
	return weighted_timeslices(activity) * OVERHEAD_EMPTY_CONTEXT_NS;
}

double counting_credit_cost_ns(const struct overhead_budget *budget, const struct thread_activity *activity,
                               unsigned own, unsigned inherited)
{
	return weighted_timeslices(activity) * overhead_budget_switch_overhead_ns(budget, own + inherited) +
	       activity->births * (OVERHEAD_TASK_EVENT_NS + OVERHEAD_INHERIT_NS * inherited) +
	       activity->tracepoint_hits * OVERHEAD_TRACEPOINT_NS * ((own > 0) + (inherited > 0));
}

void counting_credit_earn(struct counting_credit *overhead, const struct overhead_budget *budget, double cpu_ns)
{
	overhead->credit_ns += overhead_budget_counting_limit(budget) * cpu_ns;
}

void counting_credit_pay(struct counting_credit *overhead, double cost_ns)
{
	overhead->credit_ns -= cost_ns;
	overhead->cost_ns += cost_ns;
}

void counting_credit_settle(struct counting_credit *overhead, struct overhead_budget *budget, double cpu_ns,
                            uint64_t wall_ns)
{
	double limit = overhead_budget_counting_limit(budget);
	bool empty_context_matters = overhead_budget_slowdown(overhead->empty_context_ns, cpu_ns, wall_ns) > limit / 2;

	overhead->empty_context_load =
		empty_context_matters ? overhead->empty_context_ns / (double)max_u64(wall_ns, 1) : 0;
	overhead->empty_context_ns = 0;
	if (overhead->credit_ns < 0 && -overhead->credit_ns <= overhead_budget_slack_ns(budget)) {
		budget->slack_ns += overhead->credit_ns;
		overhead->credit_ns = 0;
	}
	overhead->credit_ns = fmax(fmin(overhead->credit_ns, limit * most_credit_ns), -limit * most_debt_ns);
}
