/* From hits to calls, with made-up hits and records: the pairing, and what becomes of every entry. */
#include <stdlib.h>

#include "src/base/alloc.h"
#include "src/calls/probed_process.h"
#include "tests/unit/unit.h"

/* The sites of the one function. */
enum {
	ENTRY,
	RETURN,
	TAIL_CALL,
	SITES
};

struct fixture {
	struct call_request request;
	struct call_stats_builder builder;
	struct probed_process process;
	struct task tasks[2];
	struct probed_thread *threads[2];
	uint64_t goroutine; /* Of the next hits. */
	struct call_stats *stats;
};

static int set_up(void **state)
{
	struct fixture *f = *state = alloc_zeroed(1, sizeof *f);

	f->request.function_count = 1;
	f->request.events = event_list_create();
	f->builder.request = &f->request;
	f->process.stats = &f->builder;
	f->process.is_tree = true;
	f->process.sites = (struct site_set){ SITES, .roles = { [ENTRY] = { .enters = 1 },
		                                                [RETURN] = { .exits = 1 },
		                                                [TAIL_CALL] = { .exits = 1, .is_tail_call = 1 } } };
	for (size_t i = 0; i < SITES; i++)
		f->process.sites.sites[i].file_fd = -1;
	for (size_t i = 0; i < COUNT_OF(f->threads); i++) {
		f->tasks[i] = (struct task){ .pid = 100, .tid = 100 + (pid_t)i };
		f->threads[i] = alloc_copy(&(struct probed_thread){ &f->tasks[i], .process = &f->process },
		                           sizeof **f->threads);
		vector_push(&f->process.threads, f->threads[i]);
	}
	return 0;
}

static void end_thread(struct probed_thread *thread, bool abandons)
{
	probed_process_end_calls(thread, abandons);
	probed_process_remove_thread(thread);
}

static int tear_down(void **state)
{
	struct fixture *f = *state;

	while (f->process.threads.count)
		end_thread(f->process.threads.items[0], false);
	probed_process_free(&f->process);
	call_stats_free(&f->builder);
	calls_release_stats(f->stats);
	event_list_release(f->request.events);
	free(f);
	return 0;
}

/* The thread has used half of the wall time as CPU time. */
static void hit_in(struct fixture *f, size_t thread, size_t site, uint64_t stack_pointer, uint64_t ns)
{
	probed_process_take_hit(f->threads[thread],
	                        &(struct probe_hit){ site, stack_pointer, f->goroutine, .amounts = { ns, ns / 2 } },
	                        NULL);
}

static void hit(struct fixture *f, size_t site, uint64_t stack_pointer, uint64_t ns)
{
	hit_in(f, 0, site, stack_pointer, ns);
}

static const struct function_calls *results(struct fixture *f)
{
	calls_release_stats(f->stats);
	f->stats = call_stats_build(&f->builder, true);
	return f->stats->functions;
}

/* Counts that are not named must be 0. */
#define assert_counts(f, ...)                                                                                          \
	assert_memory_equal(&results(f)->all.counts, (&(struct call_counts){ __VA_ARGS__ }), sizeof(struct call_counts))

/* `rank` is 0 for the slowest call. */
static const struct call *slowest(struct fixture *f, size_t rank)
{
	const struct call_list *list = &results(f)->slowest;

	assert_true(rank < list->calls.count);
	return &list->calls.items[rank];
}

static uint64_t wall(struct fixture *f, size_t rank)
{
	return slowest(f, rank)->amounts[AMOUNT_WALL];
}

static void a_call_has_the_growth_of_each_amount(void **state)
{
	struct fixture *f = *state;

	hit(f, ENTRY, 0x8000, 1000);
	assert_counts(f, .entries = 1, .open = 1);
	hit(f, RETURN, 0x8000, 1600);
	assert_counts(f, .entries = 1, .exits = 1, .measured = 1);
	assert_int_equal(wall(f, 0), 600);
	assert_int_equal(slowest(f, 0)->amounts[AMOUNT_CPU], 300);
	assert_int_equal(slowest(f, 0)->tid, 100);
	assert_false(results(f)->has_nested);
}

static void recursive_calls_end_from_the_inside_out(void **state)
{
	struct fixture *f = *state;

	for (uint64_t depth = 0; depth < 50; depth++)
		hit(f, ENTRY, 0x8000 - 32 * depth, 1000 + depth);
	for (uint64_t depth = 50; depth-- > 0;)
		hit(f, RETURN, 0x8000 - 32 * depth, 2000 - depth);
	assert_counts(f, .entries = 50, .exits = 50, .measured = 50);
	for (size_t depth = 0; depth < 50; depth++) {
		assert_int_equal(wall(f, depth), 1000 - 2 * depth);
		assert_int_equal(slowest(f, depth)->depth, depth);
		assert_int_equal(slowest(f, depth)->ordinal, depth + 1);
	}
	assert_true(results(f)->has_nested);
}

static void a_call_left_by_longjmp_is_abandoned_at_the_next_entry(void **state)
{
	struct fixture *f = *state;

	hit(f, ENTRY, 0x8000, 1000);
	hit(f, ENTRY, 0x8000, 5000);
	hit(f, RETURN, 0x8000, 5100);
	assert_counts(f, .entries = 2, .exits = 1, .measured = 1, .abandoned = 1);
	assert_int_equal(wall(f, 0), 100);
	assert_int_equal(slowest(f, 0)->depth, 0);
}

static void an_exception_caught_by_an_outer_call_abandons_the_inner_ones(void **state)
{
	struct fixture *f = *state;

	hit(f, ENTRY, 0x8000, 1000);
	hit(f, ENTRY, 0x7000, 1100);
	hit(f, ENTRY, 0x6000, 1200);
	hit(f, RETURN, 0x8000, 1900);
	assert_counts(f, .entries = 3, .exits = 1, .measured = 1, .abandoned = 2);
	assert_int_equal(wall(f, 0), 900);
}

static void a_tail_call_ends_a_call_as_a_lower_bound(void **state)
{
	struct fixture *f = *state;

	hit(f, ENTRY, 0x8000, 1000);
	hit(f, TAIL_CALL, 0x8000, 1040);
	assert_counts(f, .entries = 1, .exits = 1, .measured = 1, .partial = 1);
	assert_count(calls_amount(&f->request, slowest(f, 0), AMOUNT_WALL), VALUE_ESTIMATED, 40);
}

static void an_empty_function_enters_and_exits_at_one_site(void **state)
{
	struct fixture *f = *state;

	f->process.sites.roles[ENTRY].exits = 1;
	hit(f, ENTRY, 0x8000, 1000);
	assert_counts(f, .entries = 1, .exits = 1, .measured = 1);
	assert_int_equal(wall(f, 0), 0);
}

static void until_the_function_itself_measures_from_entry_to_entry(void **state)
{
	struct fixture *f = *state;

	f->request.until[0] = 'f';
	f->process.sites.roles[ENTRY].exits = 1;
	hit(f, ENTRY, 0x8000, 1000);
	hit(f, ENTRY, 0x7000, 1300);
	hit(f, ENTRY, 0x9000, 1500);
	assert_counts(f, .entries = 3, .exits = 3, .measured = 2, .open = 1);
	assert_int_equal(wall(f, 0), 300);
	assert_int_equal(wall(f, 1), 200);
}

static void threads_do_not_end_each_other_s_calls(void **state)
{
	struct fixture *f = *state;

	hit_in(f, 0, ENTRY, 0x8000, 1000);
	hit_in(f, 1, ENTRY, 0x8000, 1100);
	hit_in(f, 0, RETURN, 0x8000, 1700);
	assert_counts(f, .entries = 2, .exits = 1, .measured = 1, .open = 1);
	assert_int_equal(wall(f, 0), 700);
}

static void skip_and_limit_count_the_entries_of_each_thread(void **state)
{
	struct fixture *f = *state;

	f->request.skip = 2;
	f->request.limit = 3;
	for (uint64_t i = 1; i <= 10; i++) {
		hit(f, ENTRY, 0x8000, 1000 * i);
		hit(f, RETURN, 0x8000, 1001 * i);
	}
	hit_in(f, 1, ENTRY, 0x8000, 1000);
	assert_counts(f, .entries = 11, .exits = 10, .skipped = 3, .measured = 3, .past_limit = 5);
	assert_int_equal(wall(f, 0), 5);
	assert_int_equal(wall(f, 2), 3);
}

/* Decodes the record of a hit, which has the counts of both sites so far, and pairs the hit. */
static void record(struct fixture *f, struct probe_reader *reader, size_t site, uint64_t ns, uint64_t entries,
                   uint64_t returns)
{
	/* After the header: the id, the time, the group's reading, and the registers' ABI and values. */
	const uint64_t words[] = {
		0, reader->groups->ids[site], ns, 3, ns, ns, ns, entries, returns, 2, 0x8000, 0x8000
	};
	struct perf_event_header *header = alloc_copy(words, sizeof words);
	uint64_t missed[SITE_LIMIT];
	struct probe_hit decoded;

	*header = (struct perf_event_header){ PERF_RECORD_SAMPLE, .size = sizeof words };
	assert_true(probe_records_take(reader, header, &decoded, missed));
	probed_process_take_hit(f->threads[0], &decoded, missed);
	free(header);
}

static void no_call_is_paired_across_lost_records(void **state)
{
	struct fixture *f = *state;
	struct group_state group = { 3, .member_of_site = { 1, 2 }, .ids = { 7, 8 } };
	struct probe_reader reader = { AMOUNT_FIRST_EVENT, 2, 1, .groups = &group };

	f->process.sites.count = 2;
	record(f, &reader, ENTRY, 1000, 1, 0);
	/* Lost: the first call's return, three whole calls, and the fifth call's entry. */
	record(f, &reader, RETURN, 9000, 5, 5);
	assert_counts(f, .entries = 5, .exits = 5, .abandoned = 5, .lost = 8);
	record(f, &reader, ENTRY, 9500, 6, 5);
	record(f, &reader, RETURN, 9600, 6, 6);
	assert_counts(f, .entries = 6, .exits = 6, .measured = 1, .abandoned = 5, .lost = 8);
	assert_int_equal(wall(f, 0), 100);
	assert_int_equal(slowest(f, 0)->ordinal, 6);
}

static void lost_hits_of_unknown_threads_are_only_in_the_total(void **state)
{
	struct fixture *f = *state;

	assert_false(probed_process_count_unowned_hits(&f->process, (uint64_t[SITE_LIMIT]){ 0 }));
	assert_true(probed_process_count_unowned_hits(&f->process, (uint64_t[SITE_LIMIT]){ 4, 2, 1 }));
	assert_counts(f, .entries = 4, .exits = 3, .abandoned = 4, .lost = 7);
	assert_int_equal(results(f)->threads.count, 0);
}

static void a_thread_that_exits_inside_a_call_abandons_it(void **state)
{
	struct fixture *f = *state;

	hit(f, ENTRY, 0x8000, 1000);
	hit(f, ENTRY, 0x7000, 1100);
	end_thread(f->threads[0], true);
	assert_counts(f, .entries = 2, .abandoned = 2);
	assert_int_equal(results(f)->threads.items[0].tid, 100);
}

static void a_call_under_way_at_the_end_of_the_run_stays_open(void **state)
{
	struct fixture *f = *state;

	hit(f, ENTRY, 0x8000, 1000);
	end_thread(f->threads[0], false);
	assert_counts(f, .entries = 1, .open = 1);
}

static void a_window_that_opens_inside_a_call_sees_only_its_exit(void **state)
{
	struct fixture *f = *state;

	hit(f, ENTRY, 0x7000, 1000);
	hit(f, RETURN, 0x7000, 1100);
	hit(f, RETURN, 0x8000, 1900);
	assert_counts(f, .entries = 1, .exits = 2, .measured = 1);
	assert_int_equal(wall(f, 0), 100);
}

static void no_call_is_paired_across_a_gap_between_windows(void **state)
{
	struct fixture *f = *state;

	hit(f, ENTRY, 0x8000, 1000);
	probed_process_end_calls(f->threads[0], true);
	hit(f, RETURN, 0x8000, 9000);
	assert_counts(f, .entries = 1, .exits = 1, .abandoned = 1);
}

static void goroutines_keep_their_calls_across_threads_and_stack_moves(void **state)
{
	struct fixture *f = *state;

	f->process.sites.go_functions = 1;
	f->goroutine = 0xc000001000;
	hit_in(f, 0, ENTRY, 0xc000100f00, 1000);
	f->goroutine = 0xc000002000;
	hit_in(f, 0, ENTRY, 0xc000200f00, 1100);
	hit_in(f, 0, RETURN, 0xc000200f00, 1200);
	f->goroutine = 0xc000001000;
	hit_in(f, 1, RETURN, 0xc000300700, 1900);
	assert_counts(f, .entries = 2, .exits = 2, .measured = 2, .changed_thread = 1);
	assert_int_equal(wall(f, 0), 900);
	assert_int_equal(slowest(f, 0)->tid, 100);
	assert_int_equal(calls_amount(&f->request, slowest(f, 0), AMOUNT_CPU).state, VALUE_NOT_COUNTED);
	assert_count(calls_amount(&f->request, slowest(f, 1), AMOUNT_CPU), VALUE_EXACT, 50);
	assert_int_equal(id_map_count(&f->process.goroutines), 0);
}

static void a_breakpoint_that_go_runs_twice_ends_one_call(void **state)
{
	struct fixture *f = *state;

	f->process.sites.go_functions = 1;
	f->goroutine = 0xc000001000;
	hit(f, ENTRY, 0xc000101f00, 1000);
	hit(f, ENTRY, 0xc000100f00, 1100);
	hit(f, RETURN, 0xc000100f00, 1200);
	hit(f, RETURN, 0xc000100f00, 1300);
	assert_counts(f, .entries = 2, .exits = 2, .measured = 1, .open = 1);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test_setup_teardown(a_call_has_the_growth_of_each_amount, set_up, tear_down),
		cmocka_unit_test_setup_teardown(recursive_calls_end_from_the_inside_out, set_up, tear_down),
		cmocka_unit_test_setup_teardown(a_call_left_by_longjmp_is_abandoned_at_the_next_entry, set_up,
		                                tear_down),
		cmocka_unit_test_setup_teardown(an_exception_caught_by_an_outer_call_abandons_the_inner_ones, set_up,
		                                tear_down),
		cmocka_unit_test_setup_teardown(a_tail_call_ends_a_call_as_a_lower_bound, set_up, tear_down),
		cmocka_unit_test_setup_teardown(an_empty_function_enters_and_exits_at_one_site, set_up, tear_down),
		cmocka_unit_test_setup_teardown(until_the_function_itself_measures_from_entry_to_entry, set_up,
		                                tear_down),
		cmocka_unit_test_setup_teardown(threads_do_not_end_each_other_s_calls, set_up, tear_down),
		cmocka_unit_test_setup_teardown(skip_and_limit_count_the_entries_of_each_thread, set_up, tear_down),
		cmocka_unit_test_setup_teardown(no_call_is_paired_across_lost_records, set_up, tear_down),
		cmocka_unit_test_setup_teardown(lost_hits_of_unknown_threads_are_only_in_the_total, set_up, tear_down),
		cmocka_unit_test_setup_teardown(a_thread_that_exits_inside_a_call_abandons_it, set_up, tear_down),
		cmocka_unit_test_setup_teardown(a_call_under_way_at_the_end_of_the_run_stays_open, set_up, tear_down),
		cmocka_unit_test_setup_teardown(a_window_that_opens_inside_a_call_sees_only_its_exit, set_up,
		                                tear_down),
		cmocka_unit_test_setup_teardown(no_call_is_paired_across_a_gap_between_windows, set_up, tear_down),
		cmocka_unit_test_setup_teardown(goroutines_keep_their_calls_across_threads_and_stack_moves, set_up,
		                                tear_down),
		cmocka_unit_test_setup_teardown(a_breakpoint_that_go_runs_twice_ends_one_call, set_up, tear_down),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
