#include "src/collect/overhead_budget.h"

#include <math.h>
#include <pthread.h>
#include <stdlib.h>

#include "src/base/alloc.h"
#include "src/base/clock.h"
#include "src/base/u64.h"
#include "src/perf/counters.h"
#include "src/perf/switch_overhead.h"

/* The default for each source together with all the cheaper ones. */
static const double default_budgets[COST_SOURCE_COUNT] = { 0.02, 0.04, 0.05, 0.10 };
/* A process that uses less of a CPU is judged as if it used this much: a few microseconds are no slowdown. */
static const double least_judged_share = 0.01;
static const double slack_share_of_a_cpu = 0.0001;
static const double most_slack_ns = 500.0 * NS_PER_US;

/* A measurement of what the events cost at each context switch, which runs on a thread of its own. */
struct calibration {
	pthread_t thread;
	struct event_list *events; /* Retained. */
	uint64_t overhead_ns;
};

static void *calibrate(void *argument)
{
	struct calibration *calibration = argument;

	calibration->overhead_ns = switch_overhead_measure_ns(calibration->events);
	return NULL;
}

static void drop_calibration(struct overhead_budget *budget)
{
	event_list_release(budget->calibration->events);
	free(budget->calibration);
	budget->calibration = NULL;
}

static bool is_any(const struct event *event)
{
	return true;
}

static bool is_none(const struct event *event)
{
	return false;
}

/* A level is only read from /proc, so naming one is no reason to lift the budget. */
static bool is_named(const struct event *event)
{
	return !event->is_default && !figure_is_level(event->figure);
}

static bool is_beyond_proc(const struct event *event)
{
	return event->figure == FIGURE_NONE;
}

static bool is_default_beyond_proc(const struct event *event)
{
	return event->is_default && is_beyond_proc(event);
}

static void release_events(struct overhead_budget *budget)
{
	event_list_release(budget->events);
	event_list_release(budget->in_full);
	event_list_release(budget->in_full_beyond_proc);
	event_list_release(budget->windowed);
}

void overhead_budget_set_events(struct overhead_budget *budget, struct event_list *events)
{
	const struct target *target = budget->target;

	release_events(budget);
	budget->events = event_list_retain(events);
	if (target_counts_all_in_full(target)) {
		budget->in_full = event_list_filter(events, is_any);
		budget->windowed = event_list_filter(events, is_none);
	} else if (target_is_named(target) && !target->has_budget) {
		budget->in_full = event_list_filter(events, is_named);
		budget->windowed = event_list_filter(events, is_default_beyond_proc);
	} else {
		budget->in_full = event_list_filter(events, is_none);
		budget->windowed = event_list_filter(events, is_beyond_proc);
	}
	budget->in_full_beyond_proc = event_list_filter(budget->in_full, is_beyond_proc);
	budget->switch_overhead_ns = (double)switch_overhead_typical_ns(events);
	budget->is_calibrated = false;
}

void overhead_budget_free(struct overhead_budget *budget)
{
	if (budget->calibration) {
		pthread_join(budget->calibration->thread, NULL);
		drop_calibration(budget);
	}
	release_events(budget);
}

double overhead_budget_allowance(const struct overhead_budget *budget, enum cost_source source, bool is_asked_for)
{
	const struct target *target = budget->target;
	/* --budget is divided as the defaults are, but a source has all of it while the costlier ones are off. */
	double scale = target->has_budget ? target->budget / default_budgets[COST_PROBES] : 1;
	double allowance = target->has_budget ? target->budget : default_budgets[source];

	if (target->has_budget ? target->budget == 0 : is_asked_for)
		return 0;
	for (enum cost_source other = source + 1; other < COST_SOURCE_COUNT; other++)
		if (budget->last_shares[other] > 0)
			allowance = scale * default_budgets[source];
	double taken = 0;

	/* What is measured in full can take more than its part, but not from the others. */
	for (enum cost_source other = COST_COUNTING; other < source; other++)
		taken = fmin(taken + budget->last_shares[other], scale * default_budgets[other]);
	return allowance - taken;
}

void overhead_budget_add_cost(struct overhead_budget *budget, enum cost_source source, double cpu_ns,
                              double worst_share)
{
	budget->interval.cpu_ns += cpu_ns;
	budget->probes_ns += source == COST_PROBES ? cpu_ns : 0;
	budget->shares[source] = fmax(budget->shares[source], worst_share);
}

double overhead_budget_slowdown(double cost_ns, double cpu_ns, uint64_t wall_ns)
{
	/* The cost is only an estimate, which must not explain nearly all of the time. */
	return cost_ns / fmax(fmax(cpu_ns - cost_ns, cpu_ns / 3), least_judged_share * (double)max_u64(wall_ns, 1));
}

double overhead_budget_counting_limit(const struct overhead_budget *budget)
{
	double allowance = overhead_budget_allowance(budget, COST_COUNTING, false);

	return allowance > 0 ? allowance : default_budgets[COST_COUNTING];
}

double overhead_budget_switch_overhead_ns(const struct overhead_budget *budget, unsigned counters)
{
	unsigned in_a_session = 1 + counters_in_a_session(budget->events);

	return counters ? budget->switch_overhead_ns * (OVERHEAD_CONTEXT_NS + OVERHEAD_COUNTER_NS * counters) /
	                          (OVERHEAD_CONTEXT_NS + OVERHEAD_COUNTER_NS * in_a_session)
	                : 0;
}

double overhead_budget_slack_ns(struct overhead_budget *budget)
{
	uint64_t now_ns = clock_now();

	budget->slack_ns =
		budget->slack_updated_ns
			? fmin(budget->slack_ns + slack_share_of_a_cpu * (double)(now_ns - budget->slack_updated_ns),
	                       most_slack_ns)
			: most_slack_ns;
	budget->slack_updated_ns = now_ns;
	return budget->slack_ns;
}

static void take_calibration(struct overhead_budget *budget)
{
	const struct calibration *calibration = budget->calibration;

	if (!calibration || pthread_tryjoin_np(calibration->thread, NULL) != 0)
		return;
	/* A disturbed measurement must not make counting seem free. */
	if (calibration->overhead_ns && calibration->events == budget->events)
		budget->switch_overhead_ns =
			(double)max_u64(calibration->overhead_ns, switch_overhead_typical_ns(budget->events) / 4);
	drop_calibration(budget);
}

/* Calibrating takes pfmtop some 20 ms, so it is not done for an estimate that is small anyway. */
static bool is_worth_calibrating(const struct overhead_budget *budget)
{
	const double noteworthy_share = 0.002;
	const double noteworthy_ns = 10.0 * NS_PER_MS;
	/* In a VM, hardware counters can cost many times what is typical. */
	bool may_be_far_off = false;

	for (size_t i = 0; i < budget->events->count; i++)
		may_be_far_off |= budget->events->events[i].uses_core_counter;
	return budget->has_sessions && budget->shares[COST_COUNTING] > noteworthy_share &&
	       (may_be_far_off || budget->total.cpu_ns > noteworthy_ns);
}

/* Measures the overhead of a context switch on a thread of its own, once for each event list, and takes the result. */
static void review_calibration(struct overhead_budget *budget)
{
	take_calibration(budget);
	if (budget->calibration || budget->is_calibrated || !is_worth_calibrating(budget))
		return;
	budget->calibration = alloc_copy(&(struct calibration){ .events = event_list_retain(budget->events) },
	                                 sizeof *budget->calibration);
	budget->is_calibrated = true;
	if (pthread_create(&budget->calibration->thread, NULL, calibrate, budget->calibration) != 0)
		drop_calibration(budget);
}

struct target_overhead overhead_budget_end_interval(struct overhead_budget *budget, double target_cpu_ns)
{
	struct target_overhead cost = budget->interval;
	struct target_overhead *total = &budget->total;

	total->cpu_ns += cost.cpu_ns;
	review_calibration(budget);
	for (enum cost_source source = COST_COUNTING; source < COST_SOURCE_COUNT; source++) {
		cost.worst_share += budget->shares[source];
		budget->last_shares[source] = budget->shares[source];
		budget->shares[source] = 0;
	}
	/* The time that the target would have taken by itself. */
	double weight_ns = fmax(target_cpu_ns / (1 + cost.worst_share), 1);

	budget->total_cpu_ns += weight_ns;
	total->worst_share += (cost.worst_share - total->worst_share) * weight_ns / budget->total_cpu_ns;
	budget->interval = (struct target_overhead){ .spared = cost.spared };
	return cost;
}
