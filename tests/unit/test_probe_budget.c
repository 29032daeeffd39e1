#include <math.h>

#include "src/calls/call_coverage.h"
#include "src/calls/overhead_meter.h"
#include "src/calls/probe_budget.h"
#include "src/model/calls.h"
#include "tests/unit/unit.h"

static const double ms = 1e6;

/* Runs a process for that many milliseconds, whose probes take `share` of its time. Returns their cost. */
static double run(struct probe_budget *budget, double *pool_ns, double share, int milliseconds)
{
	bool is_open = probe_budget_allows_window(budget, *pool_ns);
	double total_ns = 0;

	for (int i = 0; i < milliseconds; i++) {
		double cost_ns = is_open ? share * ms : 0;

		probe_budget_charge(budget, pool_ns, 0.1, ms, cost_ns);
		total_ns += cost_ns;
		if (is_open && probe_budget_left(budget, *pool_ns) <= 0) {
			probe_budget_end_window(budget, 10 * ms, 1000, 1);
			is_open = false;
		}
		is_open |= probe_budget_allows_window(budget, *pool_ns);
	}
	return total_ns;
}

static void a_hot_function_costs_a_quarter_second_and_then_its_share(void **state)
{
	struct probe_budget budget = { 0 };
	double pool_ns = PROBE_BUDGET_LIMIT_NS;

	assert_int_equal(lround(run(&budget, &pool_ns, 1, 250) / ms), 250);
	assert_in_range(run(&budget, &pool_ns, 1, 100000) / ms, 7000, 9000);
}

static void cheap_probes_are_never_taken_away(void **state)
{
	struct probe_budget budget = { 0 };
	double pool_ns = PROBE_BUDGET_LIMIT_NS;

	assert_int_equal(lround(run(&budget, &pool_ns, 0.05, 100000) / ms), 5000);
}

static void a_quiet_hour_saves_up_no_more_than_a_quarter_second(void **state)
{
	struct probe_budget budget = { 0 };
	double pool_ns = PROBE_BUDGET_LIMIT_NS;

	probe_budget_charge(&budget, &pool_ns, 0.1, 3600e9, 0);
	assert_int_equal(lround(probe_budget_left(&budget, pool_ns) / ms), 250);
}

static void short_processes_share_one_quarter_second(void **state)
{
	double pool_ns = PROBE_BUDGET_LIMIT_NS;
	double total_ns = 0;

	for (int i = 0; i < 5000; i++) {
		struct probe_budget budget = { .window_ns = pool_ns > 0 ? 0 : 10 * ms };

		total_ns += run(&budget, &pool_ns, 1, 20);
		probe_budget_close(&budget, &pool_ns);
	}
	assert_in_range(total_ns / ms, 7000, 9250);
}

static void windows_grow_while_they_cut_calls_off(void **state)
{
	struct probe_budget budget = { 0 };

	for (int i = 0; i < 3; i++)
		probe_budget_end_window(&budget, 10 * ms, 2, 1);
	assert_int_equal(lround(budget.window_ns / ms), 40);
	for (int i = 0; i < 20; i++)
		probe_budget_end_window(&budget, 10 * ms, 0, 1);
	assert_int_equal(lround(budget.window_ns / ms), 250);
}

static void other_processes_pay_off_the_debt_of_one_that_has_ended(void **state)
{
	struct probe_budget debtor = { 0 };
	struct probe_budget other = { .window_ns = 10 * ms };
	double pool_ns = PROBE_BUDGET_LIMIT_NS;

	probe_budget_charge(&debtor, &pool_ns, 0.1, 290 * ms, 290 * ms);
	probe_budget_close(&debtor, &pool_ns);
	assert_int_equal(lround(pool_ns / ms), -40);
	/* Each 100 ms of its own work earns 8 ms. */
	probe_budget_charge(&other, &pool_ns, 0.1, 600 * ms, 0);
	assert_false(probe_budget_allows_window(&other, pool_ns));
	probe_budget_charge(&other, &pool_ns, 0.1, 100 * ms, 0);
	assert_true(probe_budget_allows_window(&other, pool_ns));
	assert_int_equal(lround(probe_budget_left(&other, pool_ns) / ms), 16);
}

static void windows_shrink_to_the_shortest_while_the_calls_fit(void **state)
{
	struct probe_budget budget = { .window_ns = 100 * ms };

	probe_budget_end_window(&budget, 10 * ms, 10, 1);
	assert_int_equal(lround(budget.window_ns / ms), 80);
	for (int i = 0; i < 20; i++)
		probe_budget_end_window(&budget, 10 * ms, 1000, 1);
	assert_int_equal(lround(budget.window_ns / ms), 10);
}

static void a_thread_is_charged_once_for_its_hits_and_never_beyond_its_cpu_time(void **state)
{
	static struct call_request request;
	static struct probed_process process;
	struct probe_overhead overhead = { .request = &request, .methods[PROBE_BREAKPOINT].hit_ns = 1000 };
	struct probed_thread thread = { .process = &process, .method = PROBE_BREAKPOINT };

	thread.meter.usage = (struct probe_usage){ .hits = 10000, .cpu_ns = 50000000 };
	overhead_meter_charge(&thread, &overhead);
	overhead_meter_charge(&thread, &overhead);
	assert_int_equal(lround(thread.meter.time.cost_ns / ms), 13);
	thread.meter.usage = (struct probe_usage){ .hits = 90000, .cpu_ns = 60000000 };
	overhead_meter_charge(&thread, &overhead);
	assert_int_equal(lround(thread.meter.time.cost_ns / ms), 60);
	assert_int_equal(lround(process.meter.cost_ns / ms), 60);
	assert_int_equal(thread.meter.time.hits, 90000);
}

static void coverage_goes_by_the_own_work_of_the_threads_that_call(void **state)
{
	struct call_coverage coverage = { 0 };

	call_coverage_add(&coverage, &(struct probed_time){ 1000, 300 * ms, 600 * ms, 100 * ms });
	call_coverage_add(&coverage, &(struct probed_time){ 0, 5000 * ms, 100 * ms, 0 });
	assert_float_equal(call_coverage_share(&coverage), 0.25, 0.0001);
	assert_float_equal(call_coverage_cost_share(&coverage), 1.0 / 9, 0.0001);
}

static void threads_that_never_had_probes_are_taken_to_be_alike(void **state)
{
	struct call_coverage coverage = { 0 };

	call_coverage_add(&coverage, &(struct probed_time){ 10, 2 * ms, 0, 1 * ms });
	call_coverage_add(&coverage, &(struct probed_time){ .missed_ns = 9 * ms });
	assert_float_equal(call_coverage_share(&coverage), 0.1, 0.0001);
}

static void totals_are_not_scaled_when_windows_were_mostly_probes(void **state)
{
	static struct call_stats stats = { .coverage = 0.25, .probe_share = { 0.08, .state = VALUE_ESTIMATED } };

	assert_float_equal(calls_extrapolation_factor(&stats), 4, 0.0001);
	stats.coverage = 0.05;
	assert_float_equal(calls_extrapolation_factor(&stats), 0, 0.0001);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_hot_function_costs_a_quarter_second_and_then_its_share),
		cmocka_unit_test(cheap_probes_are_never_taken_away),
		cmocka_unit_test(a_quiet_hour_saves_up_no_more_than_a_quarter_second),
		cmocka_unit_test(short_processes_share_one_quarter_second),
		cmocka_unit_test(windows_grow_while_they_cut_calls_off),
		cmocka_unit_test(other_processes_pay_off_the_debt_of_one_that_has_ended),
		cmocka_unit_test(windows_shrink_to_the_shortest_while_the_calls_fit),
		cmocka_unit_test(a_thread_is_charged_once_for_its_hits_and_never_beyond_its_cpu_time),
		cmocka_unit_test(coverage_goes_by_the_own_work_of_the_threads_that_call),
		cmocka_unit_test(threads_that_never_had_probes_are_taken_to_be_alike),
		cmocka_unit_test(totals_are_not_scaled_when_windows_were_mostly_probes),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
