#include <stdlib.h>
#include <string.h>

#include "src/base/clock.h"
#include "src/collect/notices.h"
#include "src/collect/sessions/counting_credit.h"
#include "tests/unit/unit.h"

#define assert_share(got, expected) assert_float_equal((float)(got), (float)(expected), 1e-5F)

/* A default event that /proc has, one that it lacks, and a named one of each kind. */
static struct overhead_budget open_budget(const struct target *target)
{
	struct event_list *events = event_list_create();
	struct overhead_budget budget = { .target = target };

	for (unsigned i = 0; i < 4; i++)
		events->events[events->count++] = (struct event){ .id = i + 1,
			                                          .is_default = i < 2,
			                                          .figure = i % 2 ? FIGURE_NONE : FIGURE_FAULTS };
	overhead_budget_set_events(&budget, events);
	event_list_release(events);
	return budget;
}

static void only_events_named_for_a_named_target_are_in_full(void **state)
{
	static const struct {
		struct target target;
		size_t in_full, in_full_beyond_proc, windowed;
	} cases[] = {
		{ { .kind = TARGET_PROCESSES }, 2, 1, 1 },
		{ { .kind = TARGET_COMMAND, .follow_exact = true }, 4, 2, 0 },
		{ { .kind = TARGET_COMMAND, .has_budget = true, .budget = 0.1 }, 0, 0, 2 },
		{ { .kind = TARGET_ALL }, 0, 0, 2 },
		{ { .kind = TARGET_ALL, .has_budget = true }, 4, 2, 0 },
	};

	for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
		struct overhead_budget budget = open_budget(&cases[i].target);

		assert_int_equal(budget.in_full->count, cases[i].in_full);
		assert_int_equal(budget.in_full_beyond_proc->count, cases[i].in_full_beyond_proc);
		assert_int_equal(budget.windowed->count, cases[i].windowed);
		overhead_budget_free(&budget);
	}
}

static void spend(struct overhead_budget *budget, double counting, double sampling, double probes)
{
	budget->is_calibrated = true;
	overhead_budget_add_cost(budget, COST_COUNTING, 0, counting);
	overhead_budget_add_cost(budget, COST_SAMPLING, 0, sampling);
	overhead_budget_add_cost(budget, COST_PROBES, 0, probes);
	overhead_budget_end_interval(budget, 1e9);
}

static void each_source_gets_what_the_cheaper_ones_leave(void **state)
{
	struct overhead_budget budget = open_budget(&(struct target){ .kind = TARGET_PROCESSES });

	assert_share(overhead_budget_allowance(&budget, COST_SAMPLING, false), 0.05);
	spend(&budget, 0.01, 0.03, 0);
	assert_share(overhead_budget_allowance(&budget, COST_COUNTING, false), 0.02);
	assert_share(overhead_budget_allowance(&budget, COST_SAMPLING, false), 0.04);
	assert_share(overhead_budget_allowance(&budget, COST_PROBES, false), 0.06);
	assert_share(overhead_budget_allowance(&budget, COST_PROBES, true), 0);
	spend(&budget, 0.4, 0, 0); /* Counting in full. */
	assert_share(overhead_budget_allowance(&budget, COST_SAMPLING, false), 0.03);
	overhead_budget_free(&budget);
}

static void a_given_budget_is_the_sum_of_all_sources(void **state)
{
	struct overhead_budget budget = open_budget(&(struct target){ .has_budget = true, .budget = 0.2 });
	double sum = 0;

	assert_share(overhead_budget_allowance(&budget, COST_COUNTING, true), 0.2);
	overhead_budget_add_cost(&budget, COST_WAITS, 0, 1);
	spend(&budget, 1, 1, 1);
	for (enum cost_source source = COST_COUNTING; source < COST_SOURCE_COUNT; source++)
		sum += overhead_budget_allowance(&budget, source, true);
	assert_share(sum, 0.2);
	overhead_budget_free(&budget);
}

static void the_run_s_slowdown_is_that_of_all_its_cpu_time(void **state)
{
	struct overhead_budget budget = open_budget(&(struct target){ 0 });

	budget.is_calibrated = true;
	overhead_budget_add_cost(&budget, COST_COUNTING, 0.5e9, 0.5);
	assert_share(overhead_budget_end_interval(&budget, 1.5e9).worst_share, 0.5);
	overhead_budget_end_interval(&budget, 4e9);
	assert_share(budget.total.worst_share, 0.1);
	overhead_budget_free(&budget);
}

static void the_slack_covers_small_debts_until_it_is_used_up(void **state)
{
	struct overhead_budget budget = open_budget(&(struct target){ 0 });
	struct counting_credit processes[1000] = { 0 };
	size_t in_debt = 0;

	for (size_t i = 0; i < 1000; i++) {
		counting_credit_earn(&processes[i], &budget, 1e6);
		counting_credit_pay(&processes[i], 120e3);
		counting_credit_settle(&processes[i], &budget, 1e6, NS_PER_SECOND);
		in_debt += processes[i].credit_ns < 0;
	}
	assert_true(processes[4].credit_ns == 0);
	assert_in_range(in_debt, 900, 995);
	overhead_budget_free(&budget);
}

static void a_process_that_hardly_runs_is_not_called_slowed(void **state)
{
	assert_share(overhead_budget_slowdown(0.3e9, 1e9, NS_PER_SECOND), 3.0 / 7);
	assert_share(overhead_budget_slowdown(3e3, 10e3, NS_PER_SECOND), 0.0003);
}

static void the_remedy_for_short_lived_tasks_is_a_budget_that_they_feel(void **state)
{
	static const struct {
		double budget;
		uint64_t threads;
		const char *remedy;
	} cases[] = {
		{ 0, 2, "give --budget 2" },       { 0.02, 2, "give a lower --budget" },
		{ 0, 120, "give --budget 0.5" },   { 0.02, 120, "give --budget 0.5" },
		{ 0.005, 120, "pfmtop --repeat" },
	};

	for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
		struct target target = { TARGET_COMMAND, .has_budget = cases[i].budget > 0, .budget = cases[i].budget };
		struct context context = { .target = &target,
			                   .budget = { .total = { .cpu_ns = 25e6, .worst_share = 0.05 },
			                               .total_cpu_ns = 500e6 } };
		char *notice = notices_describe_overhead(&context, cases[i].threads);

		assert_non_null(strstr(notice, cases[i].remedy));
		free(notice);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(only_events_named_for_a_named_target_are_in_full),
		cmocka_unit_test(each_source_gets_what_the_cheaper_ones_leave),
		cmocka_unit_test(a_given_budget_is_the_sum_of_all_sources),
		cmocka_unit_test(the_run_s_slowdown_is_that_of_all_its_cpu_time),
		cmocka_unit_test(the_slack_covers_small_debts_until_it_is_used_up),
		cmocka_unit_test(a_process_that_hardly_runs_is_not_called_slowed),
		cmocka_unit_test(the_remedy_for_short_lived_tasks_is_a_budget_that_they_feel),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
