/* The log of findings, on made-up runs: when an entry begins and ends, and how seldom it is told. */
#include <stdlib.h>

#include "ui/table/findings/finding_log.h"

#include "tests/unit/finding_scene.h"

#define RUN(count, ...)                                                                                                \
	for (int second = 0; second < (count); second++)                                                               \
	run_interval((const struct actor[]){ __VA_ARGS__, { 0 } })
#define IDLE(count) RUN(count, { 10, 10, "server", .cpu = 0.01 })
#define BUSY(count, share) RUN(count, { 10, 10, "server", .cpu = (share) })

static struct {
	struct finding_log *log;
	struct strip strip;
	unsigned tellings;
	struct profile *profile;
} run;

static void take_finding(void *context, const struct logged_finding *finding)
{
	strip_add_finding(&run.strip, finding);
	run.tellings++;
}

static int begin_run(void **state)
{
	run.log = finding_log_open(take_finding, NULL);
	return 0;
}

static void close_log(void)
{
	finding_log_close(run.log);
	run.log = NULL;
}

static int end_run(void **state)
{
	close_log();
	strip_free(&run.strip);
	profile_release(run.profile);
	memset(&run, 0, sizeof run);
	return clear_scene(state);
}

/* From now on, thread 10 has ten samples in this function in each interval. */
static void start_sampling(unsigned id, const char *function)
{
	profile_release(run.profile);
	struct profile *profile = profile_create(&(struct sampling){ .id = id });

	profile->status.begin_ns = (1 + scene.seconds) * NS_PER_SECOND;
	ARRAY_PUSH(&profile->modules, (struct profile_module){ "server", .remark = "" });
	ARRAY_PUSH(&profile->symbols, (struct symbol){ SYMBOL_FUNCTION, function, .module = 1 });
	ARRAY_PUSH(&profile->symbols, (struct symbol){ SYMBOL_THREAD, "server", 1, 10, 10 });
	ARRAY_PUSH(&profile->frames, (struct frame){ 1, .address = 1 });
	ARRAY_PUSH(&profile->nodes, (struct call_node){ 0, 1 });
	ARRAY_PUSH(&profile->stacks, (struct stack){ 1, .thread = 2 });
	run.profile = profile;
}

static void run_interval(const struct actor *actors)
{
	add_second(actors);
	struct snapshot *snapshot = history_at(&scene.history, 0);

	finding_log_take_update(run.log, &(struct update){ UPDATE_SNAPSHOT, .snapshot = snapshot });
	if (run.profile) {
		profile_add_weights(&run.profile->stacks.items[1].weights, &(struct weights){ 10, .total = 10 });
		run.profile->status.end_ns = snapshot->end_ns + NS_PER_MS;
		struct update update = { UPDATE_PROFILE, .profile = profile_copy(run.profile) };

		finding_log_take_update(run.log, &update);
		profile_release(update.profile);
	}
	history_forget_before(&scene.history, snapshot->end_ns);
}

static const struct logged_finding *entry(size_t index)
{
	assert_true(index < run.strip.findings.count);
	return &run.strip.findings.items[index];
}

static void a_quiet_run_tells_nothing(void **state)
{
	BUSY(100, 0.5);
	close_log();
	assert_int_equal(run.tellings, 0);
}

static void a_finding_is_told_at_its_start_each_minute_and_at_its_end(void **state)
{
	start_sampling(1, "crunch");
	IDLE(100);
	BUSY(7, 1);
	assert_int_equal(run.tellings, 1);
	BUSY(193, 1);
	finding_log_flush(run.log);
	assert_in_range(entry(0)->end_time, 298, 299);
	IDLE(20);
	assert_in_range(run.tellings, 6, 8);
	assert_int_equal(run.strip.findings.count, 1);
	assert_string_equal(entry(0)->kind, "cpu-bound");
	assert_string_equal(entry(0)->summary, "server (10) is CPU-bound, running 100% of the time, in crunch.");
	assert_string_equal(entry(0)->name, "server");
	assert_int_equal(entry(0)->pid, 10);
	assert_in_range(entry(0)->begin_time, 99, 101);
	assert_in_range(entry(0)->end_time, 299, 301);
}

static void the_worst_moment_gives_the_summary(void **state)
{
	RUN(60, { 10, 10, "server", .blocked = syncing("flush"), .blocked_share = second / 20 == 1 ? 0.9 : 0.4 });
	close_log();
	assert_int_equal(run.strip.findings.count, 1);
	assert_in_range(entry(0)->worst_time, 24, 40);
	assert_true(entry(0)->score > 0.75);
	assert_says(entry(0)->summary, "server (10) waits for the disk ~");
	assert_null(strstr(entry(0)->summary, "40%"));
}

static void a_function_is_named_once_a_restarted_profile_has_it(void **state)
{
	BUSY(30, 1);
	assert_string_equal(entry(0)->summary, "server (10) is CPU-bound, running 100% of the time.");
	start_sampling(1, "crunch");
	BUSY(10, 1);
	assert_says(entry(0)->summary, ", in crunch.");
	IDLE(60);
	start_sampling(2, "grind");
	BUSY(10, 1);
	assert_says(entry(1)->summary, ", in grind.");
}

static void a_day_at_the_threshold_makes_few_entries(void **state)
{
	unsigned seed = 1;

	while (scene.seconds < 86400) {
		BUSY(8, 0.83);
		for (int pause = 5 + rand_r(&seed) % 600; pause > 0; pause--)
			BUSY(1, 0.7);
	}
	assert_in_range(run.strip.findings.count, 1, 9);
	size_t hovering = run.strip.findings.count;

	/* Real trouble still gets an entry of its own. */
	BUSY(200, 0.7);
	uint64_t begin = scene.seconds;

	BUSY(20, 1);
	assert_int_equal(run.strip.findings.count, hovering + 1);
	assert_in_range(entry(hovering)->begin_time, begin - 5, begin + 1);
	assert_true(entry(hovering - 1)->end_time < (double)begin - 190);
}

static void a_job_that_runs_every_five_minutes_has_an_entry_each_time(void **state)
{
	for (int i = 0; i < 20; i++) {
		BUSY(10, 1);
		IDLE(290);
	}
	assert_int_equal(run.strip.findings.count, 20);
	assert_in_range(entry(19)->end_time, 19 * 300 + 8, 19 * 300 + 11);
}

static void a_gap_ends_a_finding_and_no_verdict_spans_it(void **state)
{
	BUSY(11, 1);
	scene.gap_seconds = 2;
	BUSY(10, 1);
	close_log();
	assert_int_equal(run.strip.findings.count, 2);
	assert_true(entry(0)->end_time == 11);
	assert_true(entry(1)->begin_time == 13);
	assert_true(entry(1)->end_time == 23);
}

static void the_worst_moment_is_one_at_which_the_task_lives(void **state)
{
	IDLE(10);
	RUN(4, { 10, 10, "server", .cpu = 0.01 }, { 20, 20, "job", .blocked = syncing("flush") });
	IDLE(20);
	assert_int_equal(run.strip.findings.count, 1);
	assert_in_range(entry(0)->worst_time, 11, 14);
}

static void a_short_run_is_judged_at_its_end(void **state)
{
	BUSY(2, 1);
	assert_int_equal(run.tellings, 0);
	close_log();
	assert_int_equal(run.tellings, 1);
}

static void a_leak_is_found_at_long_intervals_and_a_step_is_not(void **state)
{
	scene.extra_seconds = 4;
	RUN(10, { 10, 10, "server", 0.1, .growth = second == 5 ? 500 * MIB : 0 });
	assert_int_equal(run.tellings, 0);
	RUN(10, { 10, 10, "server", 0.1, .growth = 50 * MIB });
	assert_int_equal(run.strip.findings.count, 1);
	assert_string_equal(entry(0)->summary, "server (10) keeps growing, by 10.0M a second.");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test_setup_teardown(a_quiet_run_tells_nothing, begin_run, end_run),
		cmocka_unit_test_setup_teardown(a_finding_is_told_at_its_start_each_minute_and_at_its_end, begin_run,
		                                end_run),
		cmocka_unit_test_setup_teardown(the_worst_moment_gives_the_summary, begin_run, end_run),
		cmocka_unit_test_setup_teardown(a_function_is_named_once_a_restarted_profile_has_it, begin_run,
		                                end_run),
		cmocka_unit_test_setup_teardown(a_day_at_the_threshold_makes_few_entries, begin_run, end_run),
		cmocka_unit_test_setup_teardown(a_job_that_runs_every_five_minutes_has_an_entry_each_time, begin_run,
		                                end_run),
		cmocka_unit_test_setup_teardown(a_gap_ends_a_finding_and_no_verdict_spans_it, begin_run, end_run),
		cmocka_unit_test_setup_teardown(the_worst_moment_is_one_at_which_the_task_lives, begin_run, end_run),
		cmocka_unit_test_setup_teardown(a_short_run_is_judged_at_its_end, begin_run, end_run),
		cmocka_unit_test_setup_teardown(a_leak_is_found_at_long_intervals_and_a_step_is_not, begin_run,
		                                end_run),
	};

	text_init();
	return cmocka_run_group_tests(tests, NULL, NULL);
}
