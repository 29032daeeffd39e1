/* The BPF engine's arithmetic. */
#include "tests/unit/unit.h"

#include "src/base/clock.h"
#include "src/collect/bpf/amounts.h"

static void a_reading_that_was_ahead_is_not_counted_twice(void **state)
{
	struct amounts reported = { 0 };
	__u64 reading[AMOUNT_COUNT] = { [AMOUNT_CPU_NS] = 1000 };

	assert_int_equal(amounts_advance(&reported, reading).of[AMOUNT_CPU_NS], 1000);
	reading[AMOUNT_CPU_NS] = 900;
	assert_int_equal(amounts_advance(&reported, reading).of[AMOUNT_CPU_NS], 0);
	reading[AMOUNT_CPU_NS] = 1500;
	assert_int_equal(amounts_advance(&reported, reading).of[AMOUNT_CPU_NS], 500);
}

static void user_and_system_time_add_up_and_never_go_back(void **state)
{
	struct amounts reported = { 0 };
	__u64 reading[AMOUNT_COUNT] = { [AMOUNT_CPU_NS] = 1000, [AMOUNT_USER_NS] = 1, [AMOUNT_SYSTEM_NS] = 3 };
	struct amounts gain = amounts_advance(&reported, reading);

	assert_int_equal(gain.of[AMOUNT_USER_NS], 250);
	assert_int_equal(gain.of[AMOUNT_SYSTEM_NS], 750);
	reading[AMOUNT_CPU_NS] = 1100;
	reading[AMOUNT_USER_NS] = 3;
	gain = amounts_advance(&reported, reading);
	assert_int_equal(gain.of[AMOUNT_USER_NS], 100);
	assert_int_equal(gain.of[AMOUNT_SYSTEM_NS], 0);
}

/* Of a thread that has run for 400 ms. */
static void expect_count(struct column_gain gain, enum value_state state, double number, bool is_scaled)
{
	struct count count = amounts_count_event(&(struct event){ 0 }, gain, 400 * NS_PER_MS);

	assert_int_equal(count.state, state);
	assert_int_equal(count.number, number);
	assert_int_equal(count.may_be_high, is_scaled);
}

static void only_what_was_sampled_is_scaled_up(void **state)
{
	const struct counter_reading all = { 50, 400 * NS_PER_MS, 400 * NS_PER_MS };
	const struct counter_reading quarter = { 50, 100 * NS_PER_MS, 100 * NS_PER_MS };

	expect_count((struct column_gain){ all, .may_lack_time = true }, VALUE_EXACT, 50, false);
	expect_count((struct column_gain){ all, .unscheduled_share = 0.5 }, VALUE_ESTIMATED, 100, true);
	expect_count((struct column_gain){ quarter, .is_spared = true }, VALUE_ESTIMATED, 200, true);
	expect_count((struct column_gain){ quarter, .may_lack_time = true }, VALUE_ESTIMATED, 50, false);
	expect_count((struct column_gain){ .is_spared = true }, VALUE_NOT_COUNTED, 0, false);
	expect_count((struct column_gain){ .may_lack_time = true }, VALUE_NOT_COUNTED, 0, false);
	expect_count((struct column_gain){ quarter, .has_gap = true }, VALUE_ESTIMATED, 50, false);
	expect_count((struct column_gain){ .has_gap = true }, VALUE_NOT_COUNTED, 0, false);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_reading_that_was_ahead_is_not_counted_twice),
		cmocka_unit_test(user_and_system_time_add_up_and_never_go_back),
		cmocka_unit_test(only_what_was_sampled_is_scaled_up),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
