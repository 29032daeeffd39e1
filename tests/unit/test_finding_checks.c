/* How sure a verdict may be, on made-up snapshots: what it rules out, and when it gives a percentage. */
#include "tests/unit/finding_scene.h"

static void a_verdict_on_no_process_rules_nothing_out(void **state)
{
	for (int second = 0; second < 5; second++)
		add_second(&(struct actor){ 0 });
	assert_verdict("");
	assert_string_equal(
		closing_words(),
		"No verdict: the target had no process, so nothing was measured; choose another target or time.\n");
	for (size_t i = 0; i < FINDING_KIND_COUNT; i++)
		assert_int_equal(scene.verdict.checks[i].result, CHECK_NOT_DONE);
	SECONDS(5, { 2, 2, "kthreadd", .cpu = 1 });
	assert_verdict("");
	assert_says(closing_words(), "No verdict: the target has only kernel threads or pfmtop");
}

static void threads_that_wait_less_do_not_hide_one_that_lacks_a_cpu(void **state)
{
	SECONDS(5, { 10, 10, "journal", .cpu = 0.1, second ? 0.35 : 0.2 }, { 10, 11, "timer", .cpu = 0.01, 0.08 },
	        { 20, 20, "a", .cpu = 0.01, 0.08 }, { 30, 30, "b", .cpu = 0.01, 0.08 },
	        { 40, 40, "c", .cpu = 0.01, 0.08 });
	for (int is_for_header = 0; is_for_header < 2; is_for_header++) {
		gather(is_for_header);
		assert_string_equal(judge(), "cpu-contention");
		assert_string_equal(ranked(1)->summary, "journal (10) waits for a CPU 32% of the time.");
	}
}

static void assert_near(enum finding_kind kind, const char *words)
{
	assert_verdict("");
	assert_int_equal(scene.verdict.checks[kind].result, CHECK_INCONCLUSIVE);
	assert_says(closing_words(), words);
}

static void what_is_near_its_threshold_is_not_ruled_out(void **state)
{
	struct wait *lock = held("ledger", 99, "other", NULL);

	SECONDS(5, { 10, 10, "a", .cpu = 0.1, 0.17 });
	assert_near(FINDING_CPU_CONTENTION, "Not ruled out: CPU contention (a waits 17% for a CPU).\nRuled out: "
	                                    "deadlock, locks, disk, CPU quota, steal, hot loops,");
	SECONDS(5, { 10, 10, "a", .blocked = lock, .blocked_share = 0.15 });
	assert_near(FINDING_LOCK, "locks (a waits ~15% for a lock)");
	SECONDS(5, { 10, 10, "a", .blocked = lock, .blocked_share = 0.22 },
	        { 10, 11, "a", .blocked = lock, .blocked_share = 0.05 },
	        { 10, 12, "a", .blocked = lock, .blocked_share = 0.05 });
	assert_near(FINDING_LOCK, "locks (");
	SECONDS(5, { 10, 10, "a", .blocked = syncing("flush"), .blocked_share = 0.15 });
	assert_near(FINDING_DISK, "disk (a waits ~15% for the disk)");
	SECONDS(5, { 10, 10, "a", .cpu = 0.7 });
	assert_near(FINDING_CPU_BOUND, "hot loops (a runs 70% of the time)");
	SECONDS(5, { 10, 10, "a", 0.01, .faults = 8000 });
	assert_near(FINDING_FAULTS, "page faults (a faults 8");
	SECONDS(5, { 10, 10, "a", 0.01, .growth = (second < 4 ? 11 : 1.5) * MIB });
	assert_near(FINDING_MEMORY_GROWTH, "memory growth (a grows 1.50M/s)");
	scene.throttled = 0.08;
	SECONDS(5, { 10, 10, "a", .cpu = 0.1, 0.08 });
	assert_near(FINDING_THROTTLED, "CPU quota (a is throttled ~8%)");
}

static void a_few_glances_give_no_percentage(void **state)
{
	struct wait *lock = make((struct wait){ .kind = WAIT_LOCK }, "");
	char words[FINDING_TEXT_SIZE];

	scene.is_glanced = true;
	SECONDS(5, { 10, 10, "server", 0.01, .blocked = lock, .blocked_share = 0.7, .readings = 2 });
	assert_verdict("lock");
	finding_text_brief(ranked(1), words);
	assert_string_equal(words, "often waits for a lock");
	assert_says(ranked(1)->summary, " much of the time.");
	assert_int_equal(ranked(1)->percent.state, VALUE_NONE);
	SECONDS(5, { 10, 10, "server", 0.01, .blocked = syncing("flush"), .blocked_share = 0.3, .readings = 1 });
	assert_verdict("");
	SECONDS(5, { 10, 10, "server", .blocked = lock, .blocked_share = 0.7, .readings = 30 });
	assert_verdict("lock");
	assert_says(ranked(1)->summary, " ~70% of the time.");
}

static void a_close_look_is_not_mixed_with_the_glances_before_it(void **state)
{
	struct wait *lock = held("ledger", 11, "worker", NULL);

	scene.is_glanced = true;
	SECONDS(5, { 10, 10, "server", 0.001, .readings = 1, .growth = 9 * MIB });
	scene.is_glanced = false;
	SECONDS(1, { 10, 10, "server", 0.001, .blocked = syncing("flush"), .readings = 4, .growth = 9 * MIB });
	assert_verdict("memory-growth");
	assert_int_equal(scene.verdict.checks[FINDING_LOCK].result, CHECK_NOT_DONE);
	for (int seconds = 1; seconds <= 6; seconds++) {
		SECONDS(1, { 10, 10, "server", 0.001, .blocked = lock, .blocked_share = 0.71, .growth = 9 * MIB });
		assert_verdict("lock memory-growth");
		assert_says(ranked(1)->summary, " ~71% of the time");
		assert_int_equal(scene.evidence.intervals, seconds < 5 ? seconds : 5);
	}
}

static void cpus_that_are_busy_with_hidden_tasks_are_said_to_be(void **state)
{
	SECONDS(5, { 10, 10, "journal", .cpu = 0.11, 0.32 });
	scene.origin = (struct finding_origin){ .is_whole_machine = true, .hidden_tasks = HIDDEN_BY_NAMESPACE };
	assert_verdict("cpu-contention");
	assert_string_equal(ranked(1)->sentences.items[1],
	                    "The tasks that are listed use 11% of their 200%; the rest goes to tasks that cannot be "
	                    "seen from here, as they are outside this PID namespace.");
	assert_string_equal(ranked(1)->next, "pfmtop --by cgroup  # on the host");
	scene.origin = (struct finding_origin){ 0 };
	assert_verdict("cpu-contention");
	assert_int_equal(ranked(1)->sentences.count, 1);
	assert_string_equal(ranked(1)->next, "pfmtop --by name");
}

static void on_the_screen_a_remedy_is_a_key(void **state)
{
	scene.is_glanced = true;
	SECONDS(5, { 10, 10, "client", .blocked = make((struct wait){ .kind = WAIT_NETWORK }, "ask") });
	scene.origin = (struct finding_origin){ .offers_keys = true, .can_look = true };
	assert_verdict("");
	assert_says(closing_words(), "; w shows more.");
	assert_says(closing_words(), "only glanced at; y reads them closely.");
	assert_null(strstr(closing_words(), "pfmtop"));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test_teardown(a_verdict_on_no_process_rules_nothing_out, clear_scene),
		cmocka_unit_test_teardown(threads_that_wait_less_do_not_hide_one_that_lacks_a_cpu, clear_scene),
		cmocka_unit_test_teardown(what_is_near_its_threshold_is_not_ruled_out, clear_scene),
		cmocka_unit_test_teardown(a_few_glances_give_no_percentage, clear_scene),
		cmocka_unit_test_teardown(a_close_look_is_not_mixed_with_the_glances_before_it, clear_scene),
		cmocka_unit_test_teardown(cpus_that_are_busy_with_hidden_tasks_are_said_to_be, clear_scene),
		cmocka_unit_test_teardown(on_the_screen_a_remedy_is_a_key, clear_scene),
	};

	text_init();
	return cmocka_run_group_tests(tests, NULL, NULL);
}
