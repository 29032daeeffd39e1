#include "src/model/snapshot.h"
#include "tests/unit/unit.h"

static struct count counted_between(struct counter_reading before, struct counter_reading after)
{
	struct counter_reading stretch = count_between(before, after);

	return count_from_parts(&stretch, 1, true);
}

static void multiplexed_count_is_scaled_and_marked(void **state)
{
	struct count count =
		counted_between((struct counter_reading){ 100, 10, 10 }, (struct counter_reading){ 150, 30, 15 });

	assert_count(count, VALUE_ESTIMATED, 200);
	assert_int_equal(1000 * count_coverage(count), 250);
}

static void sleeper_is_a_true_zero_but_a_counter_that_never_ran_is_unknown(void **state)
{
	struct counter_reading before = { 7, 10, 5 };

	assert_count(counted_between(before, before), VALUE_EXACT, 0);
	assert_int_equal(counted_between(before, (struct counter_reading){ 7, 20, 5 }).state, VALUE_NOT_COUNTED);
}

static void sum_with_a_gap_is_an_estimate(void **state)
{
	struct count sum = count_add(count_exact(30, 300), count_unknown(VALUE_DENIED, 100));

	assert_count(sum, VALUE_ESTIMATED, 30);
	assert_int_equal(1000 * count_coverage(sum), 750);
	assert_true(count_coverage(count_add(count_exact(1, 1000000000), count_unknown(VALUE_DENIED, 1))) < 1);
}

static void sleepers_do_not_turn_the_unknown_into_zero(void **state)
{
	assert_int_equal(count_add(count_exact(0, 0), count_unknown(VALUE_DENIED, 100)).state, VALUE_DENIED);
	assert_int_equal(count_add((struct count){ 0 }, count_unknown(VALUE_DENIED, 0)).state, VALUE_DENIED);
	assert_count(count_add(count_exact(5, 10), count_unknown(VALUE_DENIED, 0)), VALUE_EXACT, 5);
}

static void a_total_is_scaled_over_the_intervals_that_had_no_turn(void **state)
{
	struct count turnless = counted_between((struct counter_reading){ 0 }, (struct counter_reading){ 0, 100, 0 });
	struct count half = counted_between((struct counter_reading){ 0 }, (struct counter_reading){ 30, 100, 50 });
	struct count total = count_add(count_add(count_add(turnless, turnless), half), turnless);

	assert_count(total, VALUE_ESTIMATED, 240);
	assert_true(total.may_be_high);
	assert_int_equal(1000 * count_coverage(total), 125);
	assert_false(count_is_known(count_add(count_exact(0, 0), turnless)));
	assert_false(count_is_known(
		counted_between((struct counter_reading){ 0 }, (struct counter_reading){ 1, 9000000, 50000 })));
}

static void time_on_another_type_of_core_is_not_multiplexing(void **state)
{
	const struct counter_reading in_turn[] = { { 700, 100000, 70000 }, { 90, 100020, 29990 } };
	const struct counter_reading only_one[] = { { 0, 1000, 0 }, { 90, 1000, 1000 } };

	assert_count(count_from_parts(in_turn, 2, true), VALUE_EXACT, 790);
	assert_count(count_from_parts(only_one, 2, true), VALUE_EXACT, 90);
}

static void multiplexing_on_two_types_of_core_scales_the_sum(void **state)
{
	const struct counter_reading parts[] = { { 300, 1000, 300 }, { 100, 1000, 200 } };
	struct count sum = count_from_parts(parts, 2, true);

	assert_count(sum, VALUE_ESTIMATED, 800);
	assert_int_equal(1000 * count_coverage(sum), 500);
}

static void an_event_of_one_type_of_core_is_a_lower_bound(void **state)
{
	struct count count = count_from_parts(&(struct counter_reading){ 300, 1000, 250 }, 1, false);

	assert_count(count, VALUE_ESTIMATED, 300);
	assert_false(count.may_be_high);
}

static struct time_split split(uint64_t since_ns, struct count cpu, struct count wait)
{
	struct snapshot snapshot = { .begin_ns = 1000, .end_ns = 2000 };
	struct figure figures[] = { [SLOT_CPU].interval = cpu, [SLOT_WAIT].interval = wait };
	struct row *row = row_create(&(struct task){ .kind = ROW_THREAD, .since_ns = since_ns }, figures, 2);
	struct time_split result = snapshot_time_split(&snapshot, row, PERIOD_INTERVAL);

	row_release(row);
	return result;
}

static void wall_time_parts_add_up_to_the_time_lived(void **state)
{
	assert_count(split(0, count_exact(300, 300), count_exact(200, 300)).blocked, VALUE_EXACT, 500);
	assert_count(split(1400, count_exact(300, 300), count_exact(200, 300)).blocked, VALUE_EXACT, 100);
	assert_count(split(0, count_exact(900, 900), count_exact(400, 900)).waiting, VALUE_EXACT, 100);
	assert_count(split(0, count_exact(1200, 1200), count_exact(0, 1200)).running, VALUE_EXACT, 1000);
	assert_false(count_is_known(split(0, count_exact(300, 300), count_unknown(VALUE_NOT_COUNTED, 300)).blocked));
}

static void one_type_s_event_is_scaled_only_if_the_thread_stayed_there(void **state)
{
	struct counter_reading half = { 50, 100000, 50000 };

	assert_true(count_missed_by_multiplexing(&half, 1, 0));
	assert_true(count_missed_by_multiplexing(&half, 1, 1000));
	assert_false(count_missed_by_multiplexing(&half, 1, 10000));
	assert_false(count_missed_by_multiplexing(&half, 1, UINT64_MAX));
	assert_false(count_missed_by_multiplexing(&(struct counter_reading){ 99, 100000, 99000 }, 1, 1000));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(multiplexed_count_is_scaled_and_marked),
		cmocka_unit_test(sleeper_is_a_true_zero_but_a_counter_that_never_ran_is_unknown),
		cmocka_unit_test(sum_with_a_gap_is_an_estimate),
		cmocka_unit_test(sleepers_do_not_turn_the_unknown_into_zero),
		cmocka_unit_test(a_total_is_scaled_over_the_intervals_that_had_no_turn),
		cmocka_unit_test(time_on_another_type_of_core_is_not_multiplexing),
		cmocka_unit_test(multiplexing_on_two_types_of_core_scales_the_sum),
		cmocka_unit_test(an_event_of_one_type_of_core_is_a_lower_bound),
		cmocka_unit_test(one_type_s_event_is_scaled_only_if_the_thread_stayed_there),
		cmocka_unit_test(wall_time_parts_add_up_to_the_time_lived),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
