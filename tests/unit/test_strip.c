/* The strip of a run's whole span: its peaks, its gaps and its findings. */
#include <math.h>

#include "src/model/strip.h"

#include "tests/unit/unit.h"

static const double start = 1.8e9;
static struct strip strip;

static int clear_strip(void **state)
{
	strip_free(&strip);
	return 0;
}

static void add(double begin, double end, double percent)
{
	strip_add_piece(&strip, &(struct strip_piece){ start + begin, start + end, start + end, percent });
}

static struct strip_column between(double begin, double end)
{
	return strip_between(&strip, start + begin, start + end);
}

static void one_busy_interval_of_a_week_is_kept_with_its_time(void **state)
{
	const int week = 7 * 86400;

	for (int second = 0; second < week; second += 5)
		add(second, second + 5, second == 11520 ? 180 : 3);
	assert_true(strip.first_time == start && strip.last_time == start + week);
	assert_true(fabs(between(0, week).seconds - week) < 700);
	assert_true(between(0, week).peak_cpu_percent == 180);
	assert_true(between(10000, 20000).peak_time == start + 11525);
	assert_true(between(20000, week).peak_cpu_percent == 3);
}

static void a_gap_differs_from_idleness_and_from_an_unknown_figure(void **state)
{
	add(0, 10, 0);
	add(20, 30, NAN);
	add(30, 40, 50);
	assert_true(fabs(between(1, 9).seconds - 8) < 1e-3 && between(1, 9).peak_cpu_percent == 0);
	assert_true(between(11, 19).seconds == 0 && isnan(between(11, 19).peak_cpu_percent));
	assert_true(between(21, 29).seconds > 0 && isnan(between(21, 29).peak_cpu_percent));
	assert_true(fabs(between(5, 35).seconds - 20) < 1e-3 && between(5, 35).peak_cpu_percent == 50);
}

static void impossible_and_earlier_pieces_are_left_out(void **state)
{
	assert_true(between(0, 10).seconds == 0);
	add(0, 10, 1);
	add(-20, -10, 99);
	add(10, INFINITY, 99);
	add(NAN, 20, 99);
	assert_true(strip.last_time == start + 10);
	assert_true(between(-100, 100).peak_cpu_percent == 1);
}

static void a_piece_has_the_cpu_time_of_all_processes(void **state)
{
	struct event_list *events = event_list_create();
	struct snapshot *snapshot = snapshot_create(events);
	const struct figure figures[SLOT_FIRST_EVENT] = { { .interval = count_exact(1.5e9, 0) } };

	snapshot->time = start + 2;
	snapshot->end_ns = 2000000000;
	for (uint64_t serial = 1; serial <= 2; serial++)
		vector_push(&snapshot->processes,
		            row_create(&(struct task){ .serial = serial }, figures, SLOT_FIRST_EVENT));
	struct strip_piece piece = strip_piece_of(snapshot);

	assert_true(piece.begin_time == start && piece.peak_cpu_percent == 150);
	strip_extend_piece(&piece, &(struct strip_piece){ start + 2, start + 4, start + 4, 20 });
	assert_true(piece.end_time == start + 4 && piece.peak_time == start + 2);
	snapshot_release(snapshot);
	event_list_release(events);
}

static void findings_are_replaced_by_id_and_the_mildest_give_way(void **state)
{
	for (uint64_t id = STRIP_FINDINGS; id > STRIP_FINDINGS - 3; id--)
		strip_add_finding(&strip, &(struct logged_finding){ id, .score = 9 });
	for (uint64_t id = 1; id <= STRIP_FINDINGS; id++)
		strip_add_finding(&strip, &(struct logged_finding){ id, .score = (double)(id % 4) });
	assert_int_equal(strip.findings.count, STRIP_FINDINGS);
	assert_int_equal(strip.findings_left_out, 0);
	strip_add_finding(&strip, &(struct logged_finding){ STRIP_FINDINGS + 1, .score = 1 });
	assert_int_equal(strip.findings_left_out, STRIP_FINDINGS / 4);
	for (size_t i = 0; i < strip.findings.count; i++)
		assert_int_equal(strip.findings.items[i].id, i + 1 + i / 3);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test_teardown(one_busy_interval_of_a_week_is_kept_with_its_time, clear_strip),
		cmocka_unit_test_teardown(a_gap_differs_from_idleness_and_from_an_unknown_figure, clear_strip),
		cmocka_unit_test_teardown(impossible_and_earlier_pieces_are_left_out, clear_strip),
		cmocka_unit_test(a_piece_has_the_cpu_time_of_all_processes),
		cmocka_unit_test_teardown(findings_are_replaced_by_id_and_the_mildest_give_way, clear_strip),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
