#include "src/collect/tasks/residual.h"
#include "tests/unit/unit.h"

enum {
	FAULTS = SLOT_FIRST_EVENT,
	CYCLES,
	MS = 1000000
};

static const struct event_list events = { .count = 2, .events = { { .id = 1 }, { .id = 2 } } };

/* The parts used 100 ms and 5000 cycles; only they can count cycles. */
static struct settlement settle(struct residual *ledger, double whole_ms, double whole_faults, double part_faults)
{
	const uint64_t part_ns = (uint64_t)100 * MS;
	struct count parts[SLOT_LIMIT] = { [SLOT_CPU] = count_exact((double)part_ns, part_ns),
		                           [FAULTS] = count_exact(part_faults, part_ns),
		                           [CYCLES] = count_exact(5000, part_ns) };
	struct settlement settlement;

	residual_add_whole(ledger, SLOT_CPU, count_exact(whole_ms * MS, (uint64_t)whole_ms * MS));
	residual_add_whole(ledger, FAULTS, count_exact(whole_faults, (uint64_t)whole_ms * MS));
	residual_settle(ledger, &events, parts, &settlement);
	return settlement;
}

static void rest_completes_the_sum_and_marks_what_has_no_whole(void **state)
{
	struct residual ledger = { 0 };
	struct settlement got = settle(&ledger, 125, 90, 60);

	assert_true(got.has_rest);
	assert_count(got.rests[FAULTS], VALUE_EXACT, 30);
	assert_count(got.sums[FAULTS], VALUE_EXACT, 90);
	assert_int_equal(got.rests[CYCLES].state, VALUE_NOT_COUNTED);
	assert_count(got.sums[CYCLES], VALUE_ESTIMATED, 5000);
	assert_int_equal(1000 * count_coverage(got.sums[CYCLES]), 800);
}

static void parts_that_were_read_later_make_no_rest(void **state)
{
	struct residual ledger = { 0 };
	struct settlement first = settle(&ledger, 96, 50, 60);
	struct settlement second = settle(&ledger, 104, 70, 60);

	assert_false(first.has_rest);
	assert_false(second.has_rest);
	assert_count(second.sums[FAULTS], VALUE_EXACT, 60);
	assert_count(second.sums[CYCLES], VALUE_EXACT, 5000);
}

static void what_only_the_parts_saw_stays_a_lower_bound_beside_a_gap(void **state)
{
	struct residual ledger = { 0 };
	struct count sum = settle(&ledger, 0, 0, 60).sums[FAULTS];

	assert_count(count_add(sum, count_unknown(VALUE_NOT_COUNTED, MS)), VALUE_ESTIMATED, 60);
}

static void tiny_rest_is_kept_until_it_matters(void **state)
{
	struct residual ledger = { 0 };

	assert_false(settle(&ledger, 100.125, 0, 0).has_rest);
	struct settlement second = settle(&ledger, 100.125, 0, 0);

	assert_count(second.rests[SLOT_CPU], VALUE_EXACT, 0.25 * MS);
}

static void tiny_rest_marks_nothing_while_the_whole_is_not_read(void **state)
{
	const struct count idle[SLOT_LIMIT] = { [SLOT_CPU] = count_exact(0, 0), [FAULTS] = count_exact(0, 0) };
	struct residual ledger = { 0 };
	struct settlement unread;

	settle(&ledger, 100.125, 0, 0);
	residual_settle(&ledger, &events, idle, &unread);
	assert_false(unread.has_rest);
	assert_count(unread.sums[SLOT_CPU], VALUE_EXACT, 0);
	assert_count(unread.sums[FAULTS], VALUE_EXACT, 0);
	struct settlement next = settle(&ledger, 100.125, 0, 0);

	assert_count(next.rests[SLOT_CPU], VALUE_EXACT, 0.25 * MS);
}

static void balance_follows_its_event_through_a_switch(void **state)
{
	const struct event_list swapped = { .count = 2, .events = { { .id = 3 }, { .id = 1 } } };
	struct residual ledger = { 0 };

	settle(&ledger, 100, 50, 60);
	residual_switch(&ledger, &events, &swapped);
	assert_true(ledger.balance[SLOT_FIRST_EVENT] == 0);
	assert_true(ledger.balance[SLOT_FIRST_EVENT + 1] == -10);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(rest_completes_the_sum_and_marks_what_has_no_whole),
		cmocka_unit_test(parts_that_were_read_later_make_no_rest),
		cmocka_unit_test(what_only_the_parts_saw_stays_a_lower_bound_beside_a_gap),
		cmocka_unit_test(tiny_rest_is_kept_until_it_matters),
		cmocka_unit_test(tiny_rest_marks_nothing_while_the_whole_is_not_read),
		cmocka_unit_test(balance_follows_its_event_through_a_switch),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
