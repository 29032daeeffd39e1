/* The statistics of calls, the updates that carry them, and where a function is said to be probed. */
#include <stdlib.h>
#include <string.h>

#include "events/plan/metric.h"
#include "src/base/alloc.h"
#include "src/calls/function_status.h"
#include "tests/unit/unit.h"

struct fixture {
	struct call_request request;
	struct call_stats_builder builder;
	struct call_notices notices;
	struct function_status status;
	struct thread_call_stats *thread;
	struct call_poster poster;
	struct call_stats *stats;
	double time;
};

static int set_up(void **state)
{
	struct fixture *f = *state = alloc_zeroed(1, sizeof *f);

	f->request = (struct call_request){ .functions = { "f" }, 1, .events = event_list_create() };
	f->poster.updates = mailbox_create();
	f->builder = (struct call_stats_builder){ &f->request, &f->poster, .coverage = 1 };
	f->notices.updates = f->poster.updates;
	f->status = (struct function_status){ &f->builder, .notices = &f->notices };
	return 0;
}

/* Takes all the updates that wait. Returns the number of single calls in them. */
static size_t take_calls(struct fixture *f)
{
	size_t calls = 0;

	for (struct update *update; (update = mailbox_take(f->poster.updates)); source_free_update(update))
		calls += update->kind == UPDATE_CALLS ? update->calls->calls.count : 0;
	return calls;
}

static int tear_down(void **state)
{
	struct fixture *f = *state;

	while (f->builder.functions->threads.count)
		call_stats_end_thread(f->builder.functions->threads.items[0]);
	take_calls(f);
	mailbox_destroy(f->poster.updates);
	call_stats_free(&f->builder);
	calls_release_stats(f->stats);
	event_list_release(f->request.events);
	free(f);
	return 0;
}

static void begin_thread(struct fixture *f, pid_t tid)
{
	f->thread = call_stats_add_thread(&f->builder, 0, &(struct task){ .pid = 1, .tid = tid });
}

static void add(struct fixture *f, uint64_t wall_ns)
{
	if (!f->thread)
		begin_thread(f, 1);
	f->thread->total.counts.entries++;
	call_stats_add_call(f->thread, &(struct call){ ++f->time, .amounts = { wall_ns, 1 } });
}

static const struct function_calls *results(struct fixture *f)
{
	calls_release_stats(f->stats);
	f->stats = call_stats_build(&f->builder, true);
	return f->stats->functions;
}

static void percentiles_sums_and_the_histogram_are_those_of_the_calls(void **state)
{
	struct fixture *f = *state;

	for (uint64_t i = 0; i < 200; i++)
		add(f, 1 + i * 77 % 200);
	const struct function_calls *calls = results(f);

	assert_memory_equal(&calls->all.wall, (&(struct percentiles){ 1, 100, 198, 200 }), sizeof calls->all.wall);
	assert_int_equal(calls->all.sums[AMOUNT_WALL], 200 * 201 / 2);
	assert_int_equal(calls->all.sums[AMOUNT_CPU], 200);
	assert_int_equal(calls->wall_histogram[7], 64);
	assert_int_equal(calls->wall_histogram[8], 73);
}

static void percentiles_of_long_calls_are_within_a_percent(void **state)
{
	struct fixture *f = *state;

	for (uint64_t i = 0; i < 10000; i++)
		add(f, 1000 * (1 + i * 77 % 10000));
	assert_in_range(results(f)->all.wall.p50, 4960000, 5040000);
	assert_in_range(results(f)->all.wall.p99, 9820000, 9980000);
	assert_int_equal(results(f)->all.wall.max, 10000000);
}

static void the_slowest_and_the_latest_calls_are_kept_in_order(void **state)
{
	struct fixture *f = *state;

	for (uint64_t i = 0; i < 1050; i++)
		add(f, 1 + i * 431 % 1050);
	const struct function_calls *calls = results(f);

	assert_int_equal(calls->slowest.calls.count, CALLS_KEPT);
	assert_int_equal(calls->latest.calls.count, CALLS_KEPT);
	for (size_t i = 0; i < CALLS_KEPT; i++) {
		assert_int_equal(calls->slowest.calls.items[i].amounts[AMOUNT_WALL], 1050 - i);
		assert_int_equal((size_t)calls->latest.calls.items[i].time, 1050 - i);
	}
}

static void ended_threads_stay_in_the_total_but_not_all_are_listed(void **state)
{
	struct fixture *f = *state;

	for (pid_t tid = 1; tid <= 2500; tid++) {
		begin_thread(f, tid);
		add(f, 10);
		call_stats_end_thread(f->thread);
	}
	begin_thread(f, 9000);
	add(f, 10);
	add(f, 10);
	results(f); /* Building must not add the living thread for good. */
	assert_int_equal(results(f)->all.counts.measured, 2502);
	assert_int_equal(results(f)->threads.count, 2001);
	assert_int_equal(results(f)->threads.items[0].tid, 9000);
}

static void only_calls_that_are_slow_enough_are_listed(void **state)
{
	struct fixture *f = *state;

	f->request.lists_calls = true;
	f->request.slower_than_ns = 8;
	for (uint64_t ns = 1; ns <= 10; ns++)
		add(f, ns);
	call_stats_send_calls(&f->builder);
	assert_int_equal(take_calls(f), 3);
	assert_int_equal(results(f)->all.counts.measured, 10);
}

static void calls_that_a_stalled_front_end_misses_are_counted(void **state)
{
	struct fixture *f = *state;

	f->request.lists_calls = true;
	for (int i = 0; i < 200; i++) {
		add(f, 10);
		call_stats_send_calls(&f->builder);
	}
	assert_int_equal(take_calls(f), 160);
	assert_int_equal(results(f)->all.counts.measured, 200);
	assert_int_equal(f->stats->unlisted, 40);
}

static void an_event_that_a_hypervisor_may_filter_is_unknown_until_it_has_moved(void **state)
{
	struct fixture *f = *state;
	atomic_bool has_counted = false;
	struct call still = { 0 };

	f->request.events->events[f->request.events->count++] =
		(struct event){ .via_perf = true, .has_counted = &has_counted };
	add(f, 10);
	assert_int_equal(calls_amount(&f->request, &still, AMOUNT_FIRST_EVENT).state, VALUE_NOT_COUNTED);
	call_stats_add_call(f->thread, &(struct call){ .amounts[AMOUNT_FIRST_EVENT] = 3 });
	assert_count(calls_amount(&f->request, &still, AMOUNT_FIRST_EVENT), VALUE_EXACT, 0);
}

static struct count evaluate(const struct fixture *f, const char *formula, const struct call *call)
{
	struct metric metric = { 0 };
	struct count counts[EVENT_LIMIT];

	assert_true(formula_parse(&metric.formula, formula, &(struct error){ 0 }));
	for (size_t i = 0; i < metric.formula.operand_count; i++)
		metric.event_ids[i] = (unsigned)*metric.formula.operands[i].name;
	for (size_t i = 0; i < f->request.events->count; i++)
		counts[i] = calls_amount(&f->request, call, AMOUNT_FIRST_EVENT + i);
	return metric_of_counts(&metric, f->request.events, counts, count_exact(1, 0));
}

/* The event a is known for both calls, b and c for the first, and d for neither. */
static void a_sum_that_lacks_calls_is_a_lower_bound_and_is_never_set_against_a_whole_one(void **state)
{
	struct fixture *f = *state;

	for (unsigned id = 'a'; id <= 'd'; id++)
		f->request.events->events[f->request.events->count++] = (struct event){ id, .via_perf = true };
	begin_thread(f, 1);
	call_stats_add_call(f->thread, &(struct call){ .amounts = { 10, 10, 4, 6, 3 }, .unknown_events = 0x8 });
	call_stats_add_call(f->thread, &(struct call){ .amounts = { 30, 30, 8 }, .unknown_events = 0xe });
	struct call sum = calls_sum(&results(f)->all);

	assert_count(evaluate(f, "a", &sum), VALUE_EXACT, 12);
	assert_count(evaluate(f, "b", &sum), VALUE_ESTIMATED, 6);
	assert_float_equal(count_coverage(evaluate(f, "b", &sum)), 0.25, 0.001);
	assert_count(evaluate(f, "b / c", &sum), VALUE_ESTIMATED, 2);
	assert_false(count_is_known(evaluate(f, "d", &sum)));
	assert_false(count_is_known(evaluate(f, "b / a", &sum)));
	assert_false(count_is_known(evaluate(f, "b / interval", &sum)));
}

static void a_notice_about_the_statistics_is_posted_once(void **state)
{
	struct fixture *f = *state;

	add(f, 10);
	results(f);
	call_notices_check_stats(&f->notices, f->stats);
	assert_int_equal(mailbox_backlog(f->poster.updates), 0);
	f->stats->functions->all.counts.lost = 1;
	call_notices_check_stats(&f->notices, f->stats);
	call_notices_check_stats(&f->notices, f->stats);
	assert_int_equal(mailbox_backlog(f->poster.updates), 1);
}

/* Reports the result of a search in one process. Returns whether that is news. */
static bool search(struct fixture *f, pid_t pid, bool is_launcher, struct function_result result)
{
	struct site_search *done = site_search_create(&f->request, pid, pid, NULL);

	done->functions[0] = result;
	bool is_news = function_status_take_search(&f->status, done, PROBE_BREAKPOINT, is_launcher, NULL);

	done->job.discard(&done->job);
	return is_news;
}

static void the_most_telling_refusal_is_kept_whatever_its_words(void **state)
{
	struct fixture *f = *state;

	search(f, 1, false, (struct function_result){ .is_absent = true, .refusal.message = "first" });
	search(f, 2, false, (struct function_result){ .is_absent = true, .refusal.message = "not in nearest.so" });
	assert_string_equal(results(f)->refusal.message, "first");
	search(f, 3, false,
	       (struct function_result){ .is_absent = true, .has_near_names = true, .refusal.message = "similar" });
	assert_string_equal(results(f)->refusal.message, "similar");
	search(f, 4, false, (struct function_result){ .refusal.message = "cannot be decoded" });
	search(f, 5, false,
	       (struct function_result){ .is_absent = true, .has_near_names = true, .refusal.message = "similar" });
	assert_string_equal(results(f)->refusal.message, "cannot be decoded");
	assert_true(search(f, 6, false, (struct function_result){ .is_found = true }));
	assert_null(function_status_refusal(&f->status, 0));
}

static void a_function_in_a_launcher_s_library_yields_to_the_program_s_own(void **state)
{
	struct fixture *f = *state;

	assert_false(search(f, 1, true, (struct function_result){ .is_found = true, .module = "libc.so.6" }));
	assert_false(function_status_has_provisional_hit(&f->status));
	assert_true(search(f, 1, false,
	                   (struct function_result){ .is_found = true, .is_in_executable = true, .module = "app" }));
	assert_string_equal(results(f)->module, "app");
	assert_int_equal(mailbox_backlog(f->poster.updates), 0);
}

static void calls_in_a_launcher_wait_for_the_statistics_that_say_where_they_are(void **state)
{
	struct fixture *f = *state;

	f->request.lists_calls = true;
	search(f, 1, true, (struct function_result){ .is_found = true, .module = "libc.so.6" });
	add(f, 10);
	call_stats_send_calls(&f->builder);
	assert_true(function_status_has_provisional_hit(&f->status));
	call_stats_post(&f->builder, call_stats_build(&f->builder, true));
	struct update *first = mailbox_take(f->poster.updates);

	assert_int_equal(first->kind, UPDATE_CALL_STATS);
	assert_int_equal(take_calls(f), 1);
	source_free_update(first);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test_setup_teardown(percentiles_sums_and_the_histogram_are_those_of_the_calls, set_up,
		                                tear_down),
		cmocka_unit_test_setup_teardown(percentiles_of_long_calls_are_within_a_percent, set_up, tear_down),
		cmocka_unit_test_setup_teardown(the_slowest_and_the_latest_calls_are_kept_in_order, set_up, tear_down),
		cmocka_unit_test_setup_teardown(ended_threads_stay_in_the_total_but_not_all_are_listed, set_up,
		                                tear_down),
		cmocka_unit_test_setup_teardown(only_calls_that_are_slow_enough_are_listed, set_up, tear_down),
		cmocka_unit_test_setup_teardown(calls_that_a_stalled_front_end_misses_are_counted, set_up, tear_down),
		cmocka_unit_test_setup_teardown(an_event_that_a_hypervisor_may_filter_is_unknown_until_it_has_moved,
		                                set_up, tear_down),
		cmocka_unit_test_setup_teardown(
			a_sum_that_lacks_calls_is_a_lower_bound_and_is_never_set_against_a_whole_one, set_up,
			tear_down),
		cmocka_unit_test_setup_teardown(a_notice_about_the_statistics_is_posted_once, set_up, tear_down),
		cmocka_unit_test_setup_teardown(the_most_telling_refusal_is_kept_whatever_its_words, set_up, tear_down),
		cmocka_unit_test_setup_teardown(a_function_in_a_launcher_s_library_yields_to_the_program_s_own, set_up,
		                                tear_down),
		cmocka_unit_test_setup_teardown(calls_in_a_launcher_wait_for_the_statistics_that_say_where_they_are,
		                                set_up, tear_down),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
