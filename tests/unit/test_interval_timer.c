#include "src/base/clock.h"
#include "src/collect/interval_timer.h"
#include "tests/unit/unit.h"

#define MS(n) ((n)*NS_PER_MS)

static struct interval_timer started(struct timing timing)
{
	struct interval_timer schedule = { .timing = timing };

	interval_timer_start(&schedule, MS(5000));
	return schedule;
}

static void small_delays_do_not_add_up(void **state)
{
	struct interval_timer schedule = started((struct timing){ .interval_ns = MS(1000) });

	assert_true(interval_timer_advance(&schedule, MS(6030)));
	assert_int_equal(schedule.due_ns, MS(7000));
}

static void stall_is_not_followed_by_a_burst(void **state)
{
	struct interval_timer schedule = started((struct timing){ .interval_ns = MS(1000) });

	assert_true(interval_timer_advance(&schedule, MS(16900)));
	assert_int_equal(schedule.due_ns, MS(17900));
}

static void duration_cuts_the_last_interval_short(void **state)
{
	struct interval_timer schedule = started((struct timing){ .interval_ns = MS(1000), .duration_ns = MS(1500) });

	assert_true(interval_timer_advance(&schedule, MS(6000)));
	assert_int_equal(schedule.due_ns, MS(6500));
	assert_false(interval_timer_advance(&schedule, MS(6500)));
}

static void hastened_interval_is_still_long_enough(void **state)
{
	struct interval_timer schedule = started((struct timing){ .interval_ns = MS(60000), .intervals = 1 });

	interval_timer_hasten(&schedule);
	assert_int_equal(schedule.due_ns, MS(5200));
	assert_false(interval_timer_advance(&schedule, MS(5200)));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(small_delays_do_not_add_up),
		cmocka_unit_test(stall_is_not_followed_by_a_burst),
		cmocka_unit_test(duration_cuts_the_last_interval_short),
		cmocka_unit_test(hastened_interval_is_still_long_enough),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
