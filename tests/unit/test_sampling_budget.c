/* The arithmetic that keeps sampling and its profile within bounds, on simulated targets. */
#include <math.h>
#include <stdlib.h>

#include "src/perf/sample_period.h"
#include "src/profile/analysis/profile_builder.h"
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

static void a_dear_one_pays_its_allowance_and_its_windows_stand_for_all_of_its_time(void **state)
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

static void sampling_is_whole_again_once_it_is_cheap(void **state)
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

static void take(struct profile_builder *builder, struct perf_record *record)
{
	profile_builder_add(builder, record);
	free(record);
}

/* Each lives for a millisecond. No task has ids this high. */
static size_t bytes_after_threads(struct profile_builder *builder, pid_t first, pid_t count)
{
	const pid_t pid = 1 << 23;

	for (pid_t tid = pid + first; tid < pid + first + count; tid++) {
		uint64_t time_ns = (uint64_t)(tid - pid) * NS_PER_MS;

		take(builder, perf_record_create(RECORD_COMM, pid, tid, time_ns, "worker"));
		take(builder, perf_record_create_sample(pid, tid, time_ns, &(struct sample){ .ip = 4096 }));
		take(builder, perf_record_create(RECORD_EXIT, pid, tid, time_ns, ""));
	}
	assert_true(builder->tasks.threads.count < 3000);
	return profile_bytes(builder->tree.profile);
}

static void a_profile_levels_off_under_thread_churn_and_keeps_every_sample(void **state)
{
	struct dso_cache dso_cache = dso_cache_create();
	struct profile_builder *builder =
		profile_builder_open(&(struct sampling){ .period = 1 }, &dso_cache, &(struct kallsyms){ 0 });
	size_t bytes = bytes_after_threads(builder, 1, 5000);

	assert_int_equal(bytes_after_threads(builder, 5001, 20000), bytes);
	assert_int_equal(builder->tree.profile->samples, 25000);
	profile_builder_close(builder);
	dso_cache_free(&dso_cache);
}

/* Whether a sample of the idle task with these callers is kept. */
static bool keeps_idle_sample(const uint64_t *chain, size_t depth)
{
	struct dso_cache dso_cache = dso_cache_create();
	struct elf_symbol functions[] = { { 0x1000, 0x100, "do_idle\0", .rank = 1 },
		                          { 0x2000, 0x100, "handle_softirqs\0", .rank = 1 },
		                          { 0x3000, 0x100, "other\0", .rank = 1 } };
	struct kallsyms kallsyms = { (char[]){ "" }, .functions.symbols = { functions, 3, 3 } };
	struct profile_builder *builder =
		profile_builder_open(&(struct sampling){ .event.is_clock = true }, &dso_cache, &kallsyms);

	take(builder, perf_record_create_sample(
			      0, 0, 1, &(struct sample){ *chain, true, .kernel_depth = depth, .kernel_chain = chain }));
	bool is_kept = builder->tree.profile->samples;

	profile_builder_close(builder);
	dso_cache_free(&dso_cache);
	return is_kept;
}

static void the_idle_task_counts_only_while_it_handles_an_interrupt(void **state)
{
	assert_false(keeps_idle_sample((uint64_t[]){ 0x3010, 0x1010 }, 2));
	assert_true(keeps_idle_sample((uint64_t[]){ 0x3010, 0x2010, 0x1010 }, 3));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_cheap_target_is_sampled_all_the_time),
		cmocka_unit_test(a_dear_one_pays_its_allowance_and_its_windows_stand_for_all_of_its_time),
		cmocka_unit_test(sampling_is_whole_again_once_it_is_cheap),
		cmocka_unit_test(a_lucky_sample_stands_for_no_more_than_was_used),
		cmocka_unit_test(a_burst_leaves_hundreds_of_samples_and_a_storm_keeps_to_the_frequency),
		cmocka_unit_test(a_profile_levels_off_under_thread_churn_and_keeps_every_sample),
		cmocka_unit_test(the_idle_task_counts_only_while_it_handles_an_interrupt),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
