/* When a process counts as hot with system calls, and how its windows are sampled and scaled. */
#include "src/profile/sampling/syscall_windows.h"
#include "tests/unit/unit.h"

static const struct sample_overhead cost = { .sample_ns = 1000, .hit_ns = 250, .plain_call_ns = 300 };

/* One thread that has made this many calls, each of them a sample, in 20 ms on a CPU. */
static struct sampled_process after_calls(double calls, double limit)
{
	struct sampled_process process = { .sources.count = 1, .counts = { calls, .hits = calls } };

	syscall_windows_note_usage(&process, &cost, (struct sampling_usage){ 20e6, 20e6, calls * 1250 }, limit);
	return process;
}

static void only_a_hot_process_with_few_long_lived_threads_gets_a_period(void **state)
{
	struct sampled_process moderate = after_calls(2000, 0.05);
	struct sampled_process unlimited = after_calls(12000, 0);
	struct sampled_process hot = after_calls(12000, 0.05);

	assert_int_equal(syscall_windows_period(&moderate, 0), 1);
	assert_int_equal(syscall_windows_period(&unlimited, 0), 1);
	assert_int_equal(syscall_windows_period(&hot, 0), 17);
	assert_int_equal(syscall_windows_period(&hot, 1), 19);
	hot.sources.count = 100;
	assert_int_equal(syscall_windows_period(&hot, 0), 1);
	hot.sources.count = 1;
	hot.has_children = true;
	assert_int_equal(syscall_windows_period(&hot, 0), 1);
}

static void all_pause_for_a_hot_process_only_while_it_runs(void **state)
{
	struct sampled_process moderate = after_calls(2000, 0.05);
	struct sampled_process hot = after_calls(12000, 0.05);
	struct sampled_processes processes = { 0 };

	vector_push(&processes.all, &moderate);
	vector_push(&processes.all, &hot);
	moderate.due_phase = PHASE_PAUSE;
	assert_false(syscall_windows_must_all_pause(&processes));
	hot.due_phase = PHASE_PAUSE;
	assert_true(syscall_windows_must_all_pause(&processes));
	hot.is_idle = true;
	assert_false(syscall_windows_must_all_pause(&processes));
	vector_free(&processes.all);
}

static void a_window_stands_for_its_time_less_the_overhead(void **state)
{
	struct sampling_usage two_threads =
		syscall_windows_without_cost((struct sampling_usage){ 10, 20, 8 }, &cost, 1);
	struct sampling_usage overestimated =
		syscall_windows_without_cost((struct sampling_usage){ 10, 10, 15 }, &cost, 1);

	assert_float_equal((float)two_threads.wall_ns, 6, 0.001F);
	assert_float_equal((float)two_threads.cpu_ns, 12, 0.001F);
	assert_float_equal((float)overestimated.cpu_ns, 2, 0.001F);
}

static void costs_that_were_measured_on_a_slower_cpu_do_not_inflate_the_counts(void **state)
{
	/* With a period of 20, a call costs as much again as it takes. The CPU is now twice as fast. */
	struct sampling_usage seen = syscall_windows_without_cost((struct sampling_usage){ 10, 10, 10 }, &cost, 20);

	assert_float_equal((float)seen.cpu_ns, 5, 0.001F);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(only_a_hot_process_with_few_long_lived_threads_gets_a_period),
		cmocka_unit_test(all_pause_for_a_hot_process_only_while_it_runs),
		cmocka_unit_test(a_window_stands_for_its_time_less_the_overhead),
		cmocka_unit_test(costs_that_were_measured_on_a_slower_cpu_do_not_inflate_the_counts),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
