#include "src/live/budget.h"

#include <math.h>
#include <pthread.h>
#include <stdlib.h>

#include "src/base/alloc.h"
#include "src/base/clock.h"
#include "src/kernel/toll.h"

static const double noteworthy_share = 0.002;
/* A thread that has just been born or read may have had its few switches all at once. */
static const uint64_t shortest_judged_ns = 10 * NS_PER_MS;

struct toll_survey {
	pthread_t thread;
	struct event_list *events; /* Retained. */
	uint64_t toll_ns;
};

static void *measure_toll(void *argument)
{
	struct toll_survey *survey = argument;

	survey->toll_ns = toll_measure_ns(survey->events);
	return NULL;
}

static void drop_survey(struct budget *budget)
{
	event_list_release(budget->survey->events);
	free(budget->survey);
	budget->survey = NULL;
}

void budget_set_events(struct budget *budget, struct event_list *events)
{
	event_list_release(budget->events);
	budget->events = event_list_retain(events);
	budget->toll_ns = toll_guess_ns(events);
	budget->toll_is_current = false;
}

void budget_free(struct budget *budget)
{
	if (budget->survey) {
		pthread_join(budget->survey->thread, NULL);
		drop_survey(budget);
	}
	event_list_release(budget->events);
}

double budget_allowance(const struct budget *budget, enum cost_source source, bool is_asked_for)
{
	/* They add up to the default budgets: 2% for counting, 5% with sampling, and 10% with probes too. */
	static const double usual[COST_SOURCE_COUNT] = { 0.02, 0.03, 0.05 };

	if (budget->target->names_budget)
		return source == COST_COUNTING ? budget->target->budget : budget->target->budget * 10 * usual[source];
	return is_asked_for ? 0 : usual[source];
}

void budget_add_cost(struct budget *budget, enum cost_source source, double cpu_ns, double worst_share)
{
	budget->interval.cpu_ns += cpu_ns;
	budget->shares[source] = fmax(budget->shares[source], worst_share);
}

double budget_share(const struct budget *budget, uint64_t timeslices, uint64_t wall_ns)
{
	return fmin((double)(timeslices * budget->toll_ns) / (double)clock_max(wall_ns, shortest_judged_ns), 1);
}

void budget_charge(struct budget *budget, double share, uint64_t wall_ns)
{
	budget->interval.worst_share = fmax(budget->interval.worst_share, share);
	budget->interval.cpu_ns += share * (double)clock_max(wall_ns, shortest_judged_ns);
}

static void follow_survey(struct budget *budget)
{
	struct toll_survey *survey = budget->survey;

	if (survey && pthread_tryjoin_np(survey->thread, NULL) == 0) {
		/* A disturbed measurement must not make counting seem free. */
		if (survey->toll_ns && survey->events == budget->events)
			budget->toll_ns = clock_max(survey->toll_ns, toll_guess_ns(budget->events) / 4);
		drop_survey(budget);
	} else if (!survey && !budget->toll_is_current && budget->interval.worst_share > noteworthy_share) {
		budget->survey = alloc_copy(&(struct toll_survey){ .events = event_list_retain(budget->events) },
		                            sizeof *survey);
		budget->toll_is_current = true;
		if (pthread_create(&budget->survey->thread, NULL, measure_toll, budget->survey) != 0)
			drop_survey(budget);
	}
}

struct target_cost budget_end_interval(struct budget *budget)
{
	struct target_cost cost = budget->interval;

	follow_survey(budget);
	for (enum cost_source source = 0; source < COST_SOURCE_COUNT; source++) {
		cost.worst_share += budget->shares[source];
		budget->shares[source] = 0;
	}
	budget->total.cpu_ns += cost.cpu_ns;
	budget->total.worst_share = fmax(budget->total.worst_share, cost.worst_share);
	budget->interval = (struct target_cost){ .spared = cost.spared };
	return cost;
}
