/* The duty cycle that keeps sampling within its budget, and the adaptive period, on simulated targets. */
#include <linux/perf_event.h>
#include <math.h>

#include "src/base/clock.h"
#include "src/perf/sample_period.h"
#include "src/profile/sampling/duty_cycle.h"
#include "tests/unit/unit.h"

static const double budget = 0.05, step_ns = 2e6;

/* A target that keeps one CPU busy. */
struct simulation {
	struct duty_cycle duty_cycle;
	uint64_t now_ns;
	double cpu_ns, cost_ns, sampled_ns, scaled_ns;
};

/* While it is sampled, `cost_rate` of its time goes to that. */
static void simulate(struct simulation *run, double seconds, double cost_rate)
{
	struct duty_cycle *duty_cycle = &run->duty_cycle;

	for (uint64_t end_ns = run->now_ns + (uint64_t)(seconds * 1e9); run->now_ns < end_ns;) {
		enum sampling_phase from = duty_cycle->phase;
		struct sampling_usage usage = { step_ns, step_ns, from == PHASE_PAUSE ? 0 : cost_rate * step_ns };

		run->now_ns += (uint64_t)step_ns;
		run->cpu_ns += step_ns;
		run->cost_ns += usage.cost_ns;
		run->sampled_ns += from == PHASE_PAUSE ? 0 : step_ns;
		run->scaled_ns += from == PHASE_FULL ? step_ns : 0;
		if (from == PHASE_WINDOW && !duty_cycle->first_sample_ns)
			duty_cycle->first_sample_ns = run->now_ns;
		enum sampling_phase to = duty_cycle_update(duty_cycle, budget, usage, run->now_ns);
		struct sampling_usage seen = duty_cycle->in_phase;

		if (to == from)
			continue;
		if (from == PHASE_WINDOW)
			run->scaled_ns += seen.cpu_ns * (1 + duty_cycle_window_weight(duty_cycle, seen, seen.cpu_ns));
		duty_cycle_enter(duty_cycle, to);
	}
}

static void a_cheap_target_is_sampled_all_the_time(void **state)
{
	struct simulation run = { 0 };

	simulate(&run, 10, 0.04);
	assert_true(run.sampled_ns == run.cpu_ns);
}

static void a_costly_one_pays_its_budget_and_its_windows_stand_for_all_of_its_time(void **state)
{
	static const double rates[] = { 0.06, 0.3, 0.85 };

	for (size_t i = 0; i < sizeof rates / sizeof *rates; i++) {
		struct simulation run = { .duty_cycle.min_pause_ns = 50 * NS_PER_MS };

		simulate(&run, 20, rates[i]);
		double slowdown = run.cost_ns / (run.cpu_ns - run.cost_ns);

		assert_true(slowdown > 0.4 * budget && slowdown < budget);
		assert_true(fabs(run.scaled_ns / run.cpu_ns - 1) < 0.02);
	}
}

static void sampling_is_continuous_again_once_it_is_cheap(void **state)
{
	struct simulation run = { 0 };

	simulate(&run, 5, 0.85);
	simulate(&run, 1, 0.01);
	assert_int_equal(run.duty_cycle.phase, PHASE_FULL);
}

static void a_lucky_sample_stands_for_no_more_than_was_used(void **state)
{
	struct duty_cycle duty_cycle = { .missed.cpu_ns = 30e6 };

	assert_true(duty_cycle_window_weight(&duty_cycle, (struct sampling_usage){ .cpu_ns = 1e4 }, 1) == 0);
	duty_cycle.first_sample_ns = 1;
	assert_true(duty_cycle_window_weight(&duty_cycle, (struct sampling_usage){ .cpu_ns = 1e4 }, 1e6) == 30);
}

static void a_burst_leaves_hundreds_of_samples_and_a_storm_keeps_to_the_frequency(void **state)
{
	struct sampling sampling = { .event.code = { .type = PERF_TYPE_TRACEPOINT }, .frequency = 1000 };
	struct sample_period control = sample_period_start(&sampling, 0);
	uint64_t samples = 0;
	uint64_t events = 0;
	uint64_t now_ns = 0;

	/* A million events a second, read in batches of 50 samples. */
	for (; now_ns < 10 * NS_PER_SECOND; sample_period_adjust(&control, 50, now_ns)) {
		samples += 50;
		events += 50 * control.period;
		now_ns = events * NS_PER_US;
		assert_true(events < 5000 || samples > 500);
	}
	assert_in_range(samples, 5000, 15000);
	sample_period_adjust(&control, 0, now_ns + 2 * NS_PER_SECOND);
	assert_int_equal(control.period, 1);
}

static void without_a_limit_sampling_never_pauses(void **state)
{
	struct duty_cycle duty_cycle = { 0 };

	assert_int_equal(duty_cycle_update(&duty_cycle, 0, (struct sampling_usage){ 1e9, 1e9, 0.9e9 }, 1), PHASE_FULL);
}

static void a_long_quiet_time_does_not_pay_for_a_long_burst(void **state)
{
	struct simulation run = { 0 };

	simulate(&run, 100, 0);
	simulate(&run, 0.05, 0.85);
	assert_int_equal(run.duty_cycle.phase, PHASE_PAUSE);
	assert_true(run.cost_ns < 20e6);
}

static void one_large_cost_does_not_hide_the_program_for_long(void **state)
{
	struct simulation run = { 0 };

	assert_int_equal(duty_cycle_update(&run.duty_cycle, budget, (struct sampling_usage){ 1e9, 1e9, 0.9e9 }, 0),
	                 PHASE_PAUSE);
	duty_cycle_enter(&run.duty_cycle, PHASE_PAUSE);
	simulate(&run, 0.5, 0.85);
	assert_true(run.sampled_ns > 0);
}

static void a_sleeping_task_gets_windows_only_in_a_profile_of_waits(void **state)
{
	for (int off_cpu = 0; off_cpu < 2; off_cpu++) {
		struct duty_cycle duty_cycle = { PHASE_PAUSE, off_cpu, .credit_ns = -1e6 };

		assert_int_equal(duty_cycle_update(&duty_cycle, budget, (struct sampling_usage){ .wall_ns = 1e9 }, 0),
		                 PHASE_PAUSE);
		assert_int_equal(duty_cycle_update(&duty_cycle, budget, (struct sampling_usage){ .wall_ns = 2e9 }, 0),
		                 off_cpu ? PHASE_WINDOW : PHASE_PAUSE);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_cheap_target_is_sampled_all_the_time),
		cmocka_unit_test(a_costly_one_pays_its_budget_and_its_windows_stand_for_all_of_its_time),
		cmocka_unit_test(sampling_is_continuous_again_once_it_is_cheap),
		cmocka_unit_test(a_lucky_sample_stands_for_no_more_than_was_used),
		cmocka_unit_test(a_burst_leaves_hundreds_of_samples_and_a_storm_keeps_to_the_frequency),
		cmocka_unit_test(without_a_limit_sampling_never_pauses),
		cmocka_unit_test(a_long_quiet_time_does_not_pay_for_a_long_burst),
		cmocka_unit_test(one_large_cost_does_not_hide_the_program_for_long),
		cmocka_unit_test(a_sleeping_task_gets_windows_only_in_a_profile_of_waits),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
