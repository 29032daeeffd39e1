/* The rules of findings, on made-up snapshots: what counts, what comes first, and what is said of it. */

#include <stdlib.h>

#include "ui/table/waits/wait_list.h"

#include "tests/unit/finding_scene.h"

static void a_healthy_server_has_no_finding(void **state)
{
	SECONDS(5, { 10, 10, "server", 0.4, 0.1, .faults = 500 },
	        { 10, 11, "worker", 0.3, 0.1, held("queue", 10, "server", wait_running), .blocked_share = 0.1 },
	        { 10, 12, "logger", 0.01, 0, syncing("flush"), .blocked_share = 0.1 },
	        { 10, 13, "client",
	          .blocked = make((struct wait){ .kind = WAIT_NETWORK, .object = "db:5432" }, "ask") });
	assert_verdict("");
	assert_says(closing_words(),
	            "No finding. The target uses 71.0% of a CPU. client (13) waits on the network for db:5432");
	assert_says(closing_words(), "Ruled out: deadlock, locks, disk, CPU quota, steal, CPU contention, hot loops,");
	assert_null(strstr(closing_words(), "Not checked"));
}

static void threads_behind_a_deadlock_are_part_of_it(void **state)
{
	struct wait *left = in_cycle("b", 12, in_cycle("a", 11, NULL));
	struct wait *queued = held("a", 11, "worker", left);

	SECONDS(3, { 10, 10, "server", .blocked = queued }, { 10, 11, "worker", .blocked = left },
	        { 10, 12, "worker", .blocked = in_cycle("a", 11, in_cycle("b", 12, NULL)) },
	        { 10, 13, "other", .blocked = held("c", 10, "server", queued) }, { 20, 20, "hot", .cpu = 1 });
	assert_verdict("deadlock cpu-bound");
	assert_string_equal(ranked(1)->summary, "4 threads of server (10) are stuck in a deadlock.");
	assert_string_equal(ranked(1)->sentences.items[0], "worker (11) waits for b in take, which worker (12) holds.");
	assert_string_equal(ranked(1)->sentences.items[1], "worker (12) waits for a in take, which worker (11) holds.");
	assert_int_equal(ranked(1)->group.queued, 2);
}

static void a_chain_of_locks_is_named_by_its_head(void **state)
{
	struct wait *inner = held("inner", 12, "sleeper", idle(WAIT_SLEEP));

	SECONDS(3, { 10, 10, "server", .blocked = held("outer", 11, "middle", inner) },
	        { 10, 11, "middle", .blocked = inner });
	assert_verdict("lock");
	assert_string_equal(ranked(1)->summary, "2 threads of server (10) wait for inner ~100% of the time, in take.");
	assert_string_equal(ranked(1)->sentences.items[0], "sleeper (12) holds it while it sleeps.");
}

static void a_holder_that_accounts_for_little_is_not_named(void **state)
{
	const char *const names[] = { "a", "b", "c", "d", "e" };

	SECONDS(5, { 10, 10, "server", .blocked = held("lock", 11 + second, names[second], wait_running) });
	assert_verdict("lock");
	assert_int_equal(ranked(1)->culprit.role, CULPRIT_NONE);
}

static void a_waker_is_no_holder(void **state)
{
	struct culprit waker = { CULPRIT_WAKER, 20, 20, "other", .doing = wait_running };

	SECONDS(3, { 10, 10, "reader", .blocked = make((struct wait){ .kind = WAIT_LOCK, .culprit = waker }, "read") },
	        { 20, 20, "other", .cpu = 1 },
	        { 30, 30, "writer", .blocked = make((struct wait){ .kind = WAIT_DISK, .culprit = waker }, "flush"),
	          .blocked_share = 0.9 });
	assert_verdict("lock disk cpu-bound");
	assert_string_equal(ranked(1)->sentences.items[0],
	                    "Its holder is not known, but other (20) ends 100% of the waiting.");
	assert_int_equal(ranked(2)->culprit.role, CULPRIT_NONE);
}

static void a_pool_that_takes_turns_at_accept_is_idle(void **state)
{
	struct wait *turn = held("accept_lock", 12, "worker-3", idle(WAIT_NETWORK));

	SECONDS(3, { 10, 10, "worker-1", .blocked = turn }, { 10, 11, "worker-2", .blocked = turn });
	assert_verdict("");
}

static void a_chance_glance_is_no_finding(void **state)
{
	scene.is_glanced = true;
	SECONDS(4, { 10, 10, "server", .cpu = 0.01 });
	SECONDS(1, { 10, 10, "server", 0.01, .blocked = held(NULL, 11, "worker", NULL), .readings = 1 });
	SECONDS(1, { 10, 10, "server", 0.01, .blocked = held(NULL, 11, "worker", NULL), .readings = 1 });
	assert_verdict("");
	assert_says(closing_words(), "Not checked (deadlock, locks, disk): waits were only glanced at; record with");
}

static void glances_and_close_readings_of_one_lock_are_one_finding(void **state)
{
	SECONDS(3, { 10, 10, "server", .blocked = make((struct wait){ .kind = WAIT_LOCK }, "") });
	SECONDS(2, { 10, 10, "server", .blocked = held("ledger", 11, "worker", NULL) });
	assert_verdict("lock");
	assert_count(ranked(1)->percent, VALUE_ESTIMATED, 100);
	assert_string_equal(ranked(1)->object, "ledger");
}

static void a_holder_at_the_disk_comes_before_its_queue(void **state)
{
	struct wait *queued = held("log_lock", 10, "server", syncing("flush"));

	SECONDS(3, { 10, 10, "server", 0.1, .blocked = syncing("flush"), .blocked_share = 0.5 },
	        { 10, 11, "worker", .blocked = queued }, { 10, 12, "worker", .blocked = queued });
	assert_verdict("disk <lock");
}

static void backends_that_take_turns_at_the_disk_come_before_the_log_s_lock(void **state)
{
	struct wait *queued =
		make((struct wait){ .kind = WAIT_LOCK, .object = "the log" }, "PGSemaphoreLock,LWLockAcquireOrWait");

	for (int slow = 0; slow < 2; slow++) {
		SECONDS(5, { 10, 10, "postgres", .blocked = queued, .blocked_share = 0.5 },
		        { 20, 20, "postgres", .blocked = syncing("issue_xlog_fsync"),
		          .blocked_share = slow ? 0.15 : 0.02 },
		        { 30, 30, "backup", .blocked = syncing("copy"), .blocked_share = 0.18 });
		assert_verdict(slow ? "disk <lock" : "lock");
	}
	assert_string_equal(ranked(1)->frame->function, "issue_xlog_fsync");
}

static void a_row_s_queue_is_named_by_its_first_waiter(void **state)
{
	struct wait *queued = make((struct wait){ .kind = WAIT_LOCK, .object = "a tuple" }, "ProcSleep,LockTuple");

	SECONDS(3, { 10, 10, "postgres", .blocked = queued }, { 20, 20, "postgres", .blocked = queued },
	        { 30, 30, "postgres",
	          .blocked =
	                  make((struct wait){ .kind = WAIT_LOCK, .object = "a row" }, "ProcSleep,XactLockTableWait") },
	        { 40, 40, "postgres", .blocked = syncing("issue_xlog_fsync"), .blocked_share = 0.6 });
	assert_verdict("lock disk");
	assert_string_equal(ranked(1)->summary,
	                    "3 processes of postgres wait for a row ~100% of the time, in XactLockTableWait.");
}

static void a_busy_machine_neither_hides_the_disk_nor_makes_a_hot_loop_of_it(void **state)
{
	SECONDS(3, { 10, 10, "writer", 0.03, 0.8, .blocked = syncing("flush") });
	assert_verdict("disk cpu-contention");
}

static void a_hot_loop_follows_its_neighbour(void **state)
{
	SECONDS(3, { 10, 10, "hasher", 0.7, 0.3, .rival = behind(99, 99, "backup") });
	assert_verdict("cpu-contention <cpu-bound");
	assert_string_equal(ranked(1)->sentences.items[0], "backup (99), by inference, runs in its place.");
	assert_string_equal(ranked(1)->next, "pfmtop -H -p 10,99");
}

static void a_program_that_competes_with_itself_is_cpu_bound(void **state)
{
	SECONDS(3, { 10, 10, "xz", 0.1, 0.9, .rival = behind(10, 11, "xz") },
	        { 10, 11, "xz", 0.1, 0.9, .rival = behind(10, 10, "xz") });
	assert_verdict("cpu-bound <cpu-contention");
}

static void a_quota_is_not_contention(void **state)
{
	scene.throttled = 0.3;
	SECONDS(3, { 10, 10, "hasher", .cpu = 0.1, 0.9 },
	        { 10, 11, "waiter", .blocked = held("lock", 10, "hasher", wait_running) });
	assert_verdict("throttled <lock <cpu-bound <cpu-contention");
	assert_says(ranked(1)->summary, "the CPU quota of batch.service ~30%");
}

static void an_idle_process_in_a_throttled_cgroup_has_no_finding(void **state)
{
	scene.throttled = 0.9;
	SECONDS(3, { 10, 10, "server", .cpu = 0.001, 0.01 });
	assert_verdict("");
}

static void stolen_time_is_not_taken_for_blocked_time(void **state)
{
	scene.steal = 0.4;
	SECONDS(3, { 10, 10, "hasher", .cpu = 0.6 });
	assert_verdict("steal <cpu-bound");
}

static void only_steady_growth_is_a_leak(void **state)
{
	const double growths[][5] = { { 3, 3, 0, 3, 3 }, { 0, 0, 500, 1, 1 },    { 9, -9, 9, -8, 9 },
		                      { 9, 9, 9, 0, 0 }, { 13, 11, 11, 9, 0.4 }, { 0.9, 0.9, 0.9, 0.9, 0.9 } };

	for (size_t i = 0; i < COUNT_OF(growths); i++) {
		SECONDS(5, { 10, 10, "cache", 0.001, .growth = growths[i][second] * MIB });
		assert_verdict(i == 0 ? "memory-growth" : "");
	}
}

static void growth_follows_a_wait_of_the_same_program_only(void **state)
{
	SECONDS(5, { 10, 10, "postgres", 0.01, .growth = 9 * MIB },
	        { 20, 20, "postgres", .blocked = syncing("flush"), .blocked_share = 0.3 });
	assert_verdict("disk memory-growth");
	SECONDS(5, { 10, 10, "cache", 0.01, .growth = 9 * MIB },
	        { 20, 20, "postgres", .blocked = syncing("flush"), .blocked_share = 0.3 });
	assert_verdict("memory-growth disk");
}

static void growth_follows_the_hot_loop_of_the_same_process(void **state)
{
	SECONDS(5, { 10, 10, "xz", 1, .growth = 9 * MIB });
	assert_verdict("cpu-bound memory-growth");
}

static void faults_come_before_the_cpu_time_they_take_and_after_the_growth_they_are_of(void **state)
{
	SECONDS(5, { 10, 10, "churner", 1, .faults = 200e3 });
	assert_verdict("faults <cpu-bound");
	SECONDS(5, { 10, 10, "churner", 1, .growth = 800 * MIB, .faults = 200e3 });
	assert_verdict("memory-growth <faults <cpu-bound");
}

static void short_processes_are_put_down_to_the_ancestor_that_lasts(void **state)
{
	for (pid_t first = 100; first < 400; first += 100) {
		struct actor actors[42] = { { 10, 10, "cronjob", .cpu = 0.01 } };

		for (pid_t i = 1; i <= 40; i++)
			actors[i] = (struct actor){ first + i, first + i, i % 2 ? "sh" : "gzip", i % 2 ? 0.001 : 0.009,
				                    .parent = i % 2 ? 10 : first + i - 1 };
		add_second(actors);
	}
	assert_verdict("short-processes");
	assert_string_equal(ranked(1)->summary,
	                    "cronjob (10) starts 40 short processes a second, which use 20% of a CPU.");
	assert_string_equal(ranked(1)->object, "gzip");
}

static void a_long_run_is_a_burst_and_many_requests_are_not(void **state)
{
	SECONDS(5, { 10, 10, "redis", second == 2 ? 0.12 : 0.02, .switches = 1000 });
	assert_full_verdict("cpu-bound");
	assert_true(ranked(1)->is_burst);
	SECONDS(5, { 10, 10, "redis", second == 2 ? 0.12 : 0.02, .switches = second == 2 ? 6000 : 1000 });
	assert_full_verdict("");
	SECONDS(5, { 10, 10, "compiler", second == 2 ? 0.12 : 0.02, .blocked = idle(WAIT_CONDITION), .switches = 10 });
	assert_full_verdict("");
}

static void the_preemptions_of_a_burst_are_no_wakeups(void **state)
{
	const struct actor node = { 10, 10, "node", 0.08, 0.07, .readings = 1, .switches = 107, .sleeps = 1 };

	SECONDS(5, node);
	assert_full_verdict("");
	assert_says(closing_words(), "Not ruled out: hot loops (node may run for up to 80.0ms without a break)");
	scene.counts_sleeps = true;
	SECONDS(5, node);
	assert_full_verdict("cpu-bound");
	SECONDS(5, { 10, 10, "node", 0.02, 0.11, .sleeps = 1 });
	assert_full_verdict("cpu-bound");
	SECONDS(5, { 10, 10, "node", 0.15, .blocked = wait_unread, .sleeps = 1 });
	assert_full_verdict("");
	assert_int_equal(scene.verdict.checks[FINDING_CPU_BOUND].result, CHECK_INCONCLUSIVE);
	/* With such a wait for a CPU, the switches alone would have made this a burst. */
	SECONDS(5, { 10, 10, "server", 0.1, 0.1, .switches = 100, .sleeps = 100 });
	assert_full_verdict("");
	assert_int_equal(scene.verdict.checks[FINDING_CPU_BOUND].result, CHECK_RULED_OUT);
	scene.counts_sleeps = false;
	scene.is_timed = true;
	SECONDS(5, node);
	assert_full_verdict("cpu-bound");
}

static void add_samples(const char *functions, double count)
{
	wait_sums_add_sample(
		&scene.evidence.waits, 10,
		&(struct run_sample){ make((struct wait){ .kind = WAIT_RUNNING }, functions), count, count });
}

static void a_hot_loop_is_named_by_the_innermost_function_with_most_of_it(void **state)
{
	struct wait_list list;

	SECONDS(3, { 10, 10, "redis", .cpu = 1 });
	gather(false);
	add_samples("dictNext,keys,call,main", 60);
	add_samples("match,match,keys,call,main", 30);
	add_samples("reply,call,main", 10);
	assert_string_equal(judge(), "cpu-bound");
	assert_string_equal(ranked(1)->summary, "redis (10) is CPU-bound, running 100% of the time, in keys.");
	assert_string_equal(ranked(1)->sentences.items[1],
	                    "The function with the most samples of its own is dictNext, with 60%.");
	assert_string_equal(ranked(1)->sentences.items[0],
	                    "90% of the samples are in that function and in what it calls, under call and main.");
	wait_list_build(&list, &scene.evidence.waits, &(struct wait_query){ .hides_idle = true });
	assert_int_equal(list.rows.count, 3);
	assert_string_equal(wait_own_frame(list.rows.items[1].wait)->function, "match");
	assert_count(wait_list_percent(&list.rows.items[1]), VALUE_ESTIMATED, 30);
	wait_list_free(&list);
	gather(false);
	add_samples("parse,main", 60);
	add_samples("emit,main", 40);
	judge();
	assert_string_equal(ranked(1)->frame->function, "parse");
	gather(false);
	add_samples("parse,Interpreter", 60);
	add_samples("Interpreter", 40);
	judge();
	assert_string_equal(ranked(1)->frame->function, "parse");
	gather(false);
	add_samples("parse,main", 2);
	judge();
	assert_null(ranked(1)->frame);
}

static void a_stripped_hot_loop_is_told_by_its_module_and_the_way_to_names(void **state)
{
	SECONDS(3, { 10, 10, "xz", .cpu = 1 });
	gather(false);
	scene.evidence.profile = profile_create(&(struct sampling){ 0 });
	ARRAY_PUSH(&scene.evidence.profile->modules,
	           (struct profile_module){ "server", .remark = "it is stripped; do not" });
	add_samples("server+0x10,server+0x20,server+0x30,encode", 55);
	add_samples("server+0x20,server+0x30,encode", 45);
	judge();
	assert_string_equal(ranked(1)->summary, "xz (10) is CPU-bound, running 100% of the time, in server.");
	assert_string_equal(ranked(1)->sentences.items[0],
	                    "100% of the samples are in unnamed code there and in what it calls, under encode.");
	assert_string_equal(ranked(1)->sentences.items[1], "Names are missing in server: it is stripped; do not.");
}

static void what_is_hidden_is_not_ruled_out(void **state)
{
	scene.refusal = "stacks are hidden; run as root";
	SECONDS(1, { 10, 10, "server", .cpu = 0.01 });
	assert_verdict("");
	assert_says(closing_words(), "Not checked (deadlock, locks, disk): stacks are hidden; run as root.\n"
	                             "Not checked (memory growth): growth takes 2 s to show; measure for longer.\n");
}

static void only_a_few_findings_are_listed_and_pfmtop_is_none(void **state)
{
	SECONDS(3, { 10, 10, "a", .cpu = 1 }, { 11, 11, "b", .cpu = 1 }, { 12, 12, "c", .cpu = 1 },
	        { 13, 13, "d", .cpu = 1 }, { 14, 14, "e", .cpu = 1 }, { 15, 15, "f", .cpu = 0.9 },
	        { 16, 16, "pfmtop", .cpu = 1 });
	assert_verdict("cpu-bound cpu-bound cpu-bound cpu-bound cpu-bound");
	assert_says(closing_words(), "1 lesser finding is left out");
}

static void the_next_command_quotes_what_comes_from_outside(void **state)
{
	SECONDS(8, { 10, 10, "hot", .cpu = 1 });
	scene.origin.command = (char *[]){ "./a.out", "$(reboot)", "it's", "", "n=1", NULL };
	assert_verdict("cpu-bound");
	assert_string_equal(ranked(1)->next, "pfmtop profile -- ./a.out '$(reboot)' 'it'\\''s' '' n=1");
	scene.origin = (struct finding_origin){ .recording = "-a b.db" };
	assert_verdict("cpu-bound");
	assert_string_equal(ranked(1)->next, "pfmtop replay './-a b.db' -H --from 1970-01-01T01:00:04+01:00");
	scene.origin.is_on_screen = true;
	assert_verdict("cpu-bound");
	assert_says(ranked(1)->next, " --from 1970-01-01T01:00:08+01:00");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test_teardown(a_healthy_server_has_no_finding, clear_scene),
		cmocka_unit_test_teardown(threads_behind_a_deadlock_are_part_of_it, clear_scene),
		cmocka_unit_test_teardown(a_chain_of_locks_is_named_by_its_head, clear_scene),
		cmocka_unit_test_teardown(a_holder_that_accounts_for_little_is_not_named, clear_scene),
		cmocka_unit_test_teardown(a_waker_is_no_holder, clear_scene),
		cmocka_unit_test_teardown(a_pool_that_takes_turns_at_accept_is_idle, clear_scene),
		cmocka_unit_test_teardown(a_chance_glance_is_no_finding, clear_scene),
		cmocka_unit_test_teardown(glances_and_close_readings_of_one_lock_are_one_finding, clear_scene),
		cmocka_unit_test_teardown(a_holder_at_the_disk_comes_before_its_queue, clear_scene),
		cmocka_unit_test_teardown(backends_that_take_turns_at_the_disk_come_before_the_log_s_lock, clear_scene),
		cmocka_unit_test_teardown(a_row_s_queue_is_named_by_its_first_waiter, clear_scene),
		cmocka_unit_test_teardown(a_busy_machine_neither_hides_the_disk_nor_makes_a_hot_loop_of_it,
		                          clear_scene),
		cmocka_unit_test_teardown(a_hot_loop_follows_its_neighbour, clear_scene),
		cmocka_unit_test_teardown(a_program_that_competes_with_itself_is_cpu_bound, clear_scene),
		cmocka_unit_test_teardown(a_quota_is_not_contention, clear_scene),
		cmocka_unit_test_teardown(an_idle_process_in_a_throttled_cgroup_has_no_finding, clear_scene),
		cmocka_unit_test_teardown(stolen_time_is_not_taken_for_blocked_time, clear_scene),
		cmocka_unit_test_teardown(only_steady_growth_is_a_leak, clear_scene),
		cmocka_unit_test_teardown(growth_follows_a_wait_of_the_same_program_only, clear_scene),
		cmocka_unit_test_teardown(faults_come_before_the_cpu_time_they_take_and_after_the_growth_they_are_of,
		                          clear_scene),
		cmocka_unit_test_teardown(short_processes_are_put_down_to_the_ancestor_that_lasts, clear_scene),
		cmocka_unit_test_teardown(a_long_run_is_a_burst_and_many_requests_are_not, clear_scene),
		cmocka_unit_test_teardown(a_hot_loop_is_named_by_the_innermost_function_with_most_of_it, clear_scene),
		cmocka_unit_test_teardown(growth_follows_the_hot_loop_of_the_same_process, clear_scene),
		cmocka_unit_test_teardown(the_preemptions_of_a_burst_are_no_wakeups, clear_scene),
		cmocka_unit_test_teardown(a_stripped_hot_loop_is_told_by_its_module_and_the_way_to_names, clear_scene),
		cmocka_unit_test_teardown(what_is_hidden_is_not_ruled_out, clear_scene),
		cmocka_unit_test_teardown(only_a_few_findings_are_listed_and_pfmtop_is_none, clear_scene),
		cmocka_unit_test_teardown(the_next_command_quotes_what_comes_from_outside, clear_scene),
	};

	setenv("TZ", "CET-1", 1);
	text_init();
	return cmocka_run_group_tests(tests, NULL, NULL);
}
