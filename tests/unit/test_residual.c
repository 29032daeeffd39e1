#include "src/collect/tasks/residual.h"
#include "tests/unit/unit.h"

enum {
	FAULTS = SLOT_FIRST_EVENT,
	CYCLES,
	MS = 1000000
};

static const struct event_list events = { .count = 2, .events = { { .id = 1 }, { .id = 2 } } };

/* The parts used 100 ms and 5000 cycles; only they can count cycles. */
static struct reconciled reconcile(struct residual *residual, double total_ms, double total_faults, double part_faults)
{
	const uint64_t part_ns = (uint64_t)100 * MS;
	struct count parts[SLOT_LIMIT] = { [SLOT_CPU] = count_exact((double)part_ns, part_ns),
		                           [FAULTS] = count_exact(part_faults, part_ns),
		                           [CYCLES] = count_exact(5000, part_ns) };
	struct reconciled result;

	residual_add_total(residual, SLOT_CPU, count_exact(total_ms * MS, (uint64_t)total_ms * MS));
	residual_add_total(residual, FAULTS, count_exact(total_faults, (uint64_t)total_ms * MS));
	residual_reconcile(residual, &events, parts, &result);
	return result;
}

static void residual_completes_the_sum_and_marks_what_has_no_total(void **state)
{
	struct residual residual = { 0 };
	struct reconciled got = reconcile(&residual, 125, 90, 60);

	assert_true(got.has_unattributed);
	assert_count(got.unattributed[FAULTS], VALUE_EXACT, 30);
	assert_count(got.sums[FAULTS], VALUE_EXACT, 90);
	assert_int_equal(got.unattributed[CYCLES].state, VALUE_NOT_COUNTED);
	assert_count(got.sums[CYCLES], VALUE_ESTIMATED, 5000);
	assert_int_equal(1000 * count_coverage(got.sums[CYCLES]), 800);
}

static void parts_that_were_read_later_make_no_residual(void **state)
{
	struct residual residual = { 0 };
	struct reconciled first = reconcile(&residual, 96, 50, 60);
	struct reconciled second = reconcile(&residual, 104, 70, 60);

	assert_false(first.has_unattributed);
	assert_false(second.has_unattributed);
	assert_count(second.sums[FAULTS], VALUE_EXACT, 60);
	assert_count(second.sums[CYCLES], VALUE_EXACT, 5000);
}

static void what_only_the_parts_saw_stays_a_lower_bound_beside_a_gap(void **state)
{
	struct residual residual = { 0 };
	struct count sum = reconcile(&residual, 0, 0, 60).sums[FAULTS];

	assert_count(count_add(sum, count_unknown(VALUE_NOT_COUNTED, MS)), VALUE_ESTIMATED, 60);
}

static void tiny_residual_is_kept_until_it_matters(void **state)
{
	struct residual residual = { 0 };

	assert_false(reconcile(&residual, 100.125, 0, 0).has_unattributed);
	struct reconciled second = reconcile(&residual, 100.125, 0, 0);

	assert_count(second.unattributed[SLOT_CPU], VALUE_EXACT, 0.25 * MS);
}

static void tiny_residual_marks_nothing_while_the_total_is_not_read(void **state)
{
	const struct count idle[SLOT_LIMIT] = { [SLOT_CPU] = count_exact(0, 0), [FAULTS] = count_exact(0, 0) };
	struct residual residual = { 0 };
	struct reconciled unread;

	reconcile(&residual, 100.125, 0, 0);
	residual_reconcile(&residual, &events, idle, &unread);
	assert_false(unread.has_unattributed);
	assert_count(unread.sums[SLOT_CPU], VALUE_EXACT, 0);
	assert_count(unread.sums[FAULTS], VALUE_EXACT, 0);
	struct reconciled next = reconcile(&residual, 100.125, 0, 0);

	assert_count(next.unattributed[SLOT_CPU], VALUE_EXACT, 0.25 * MS);
}

static void balance_follows_its_event_through_a_switch(void **state)
{
	const struct event_list swapped = { .count = 2, .events = { { .id = 3 }, { .id = 1 } } };
	struct residual residual = { 0 };

	reconcile(&residual, 100, 50, 60);
	residual_switch(&residual, &events, &swapped);
	assert_true(residual.balance[SLOT_FIRST_EVENT] == 0);
	assert_true(residual.balance[SLOT_FIRST_EVENT + 1] == -10);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(residual_completes_the_sum_and_marks_what_has_no_total),
		cmocka_unit_test(parts_that_were_read_later_make_no_residual),
		cmocka_unit_test(what_only_the_parts_saw_stays_a_lower_bound_beside_a_gap),
		cmocka_unit_test(tiny_residual_is_kept_until_it_matters),
		cmocka_unit_test(tiny_residual_marks_nothing_while_the_total_is_not_read),
		cmocka_unit_test(balance_follows_its_event_through_a_switch),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
