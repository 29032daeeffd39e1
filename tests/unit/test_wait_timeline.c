#include "src/waits/timing/wait_timeline.h"

#include <stdlib.h>

#include "src/base/alloc.h"
#include "tests/unit/unit.h"

enum {
	SENDER = 7,
	HOLDER = 8,
	RIVAL = 9,
};

struct scene {
	struct wait_timeline timeline;
	struct wait_weights weights;
	struct wait_place sleep, poll, lock;
	uint64_t timeslices, missed;
};

static int set_up(void **state)
{
	struct scene *scene = *state = alloc_zeroed(1, sizeof *scene);

	scene->sleep.wait = wait_create(&(struct wait){ .kind = WAIT_SLEEP });
	scene->poll.wait = wait_create(&(struct wait){ .kind = WAIT_POLL });
	scene->lock = (struct wait_place){ wait_create(&(struct wait){ .kind = WAIT_LOCK }), .has_lead = true };
	return 0;
}

static int tear_down(void **state)
{
	struct scene *scene = *state;

	wait_timeline_free(&scene->timeline);
	wait_weights_free(&scene->weights);
	wait_release(scene->sleep.wait);
	wait_release(scene->poll.wait);
	wait_release(scene->lock.wait);
	free(scene);
	return 0;
}

/* A record at `time_ns`, which says that the thread's last wait ended at `woken_ns`. */
static struct sched_record tell(struct scene *scene, enum sched_record_kind kind, uint64_t time_ns, uint64_t woken_ns,
                                pid_t waker)
{
	struct sched_record record = { kind,
		                       .has_waited = scene->timeslices > 0,
		                       .time_ns = time_ns,
		                       .missed = scene->missed,
		                       .timeslices = scene->timeslices,
		                       .woken_ns = woken_ns,
		                       .waker = { waker, waker, "waker" } };

	wait_timeline_take(&scene->timeline, &record);
	return record;
}

static void block(struct scene *scene, struct wait_place place, uint64_t time_ns, uint64_t woken_ns, pid_t waker)
{
	struct block_record record = { .head = tell(scene, SCHED_BLOCKED, time_ns, woken_ns, waker) };

	record.timeslices = ++scene->timeslices;
	wait_timeline_block(&scene->timeline, &record, place);
}

static bool cut(struct scene *scene, uint64_t begin_ns, uint64_t end_ns)
{
	wait_weights_free(&scene->weights);
	return wait_timeline_cut(&scene->timeline, begin_ns, end_ns, &scene->weights);
}

static uint64_t time_in(const struct scene *scene, enum wait_kind kind, pid_t culprit)
{
	double ns = 0;

	for (size_t i = 0; i < scene->weights.waits.count; i++) {
		const struct weighted_wait *weighted = &scene->weights.waits.items[i];

		ns += weighted->wait->kind == kind && weighted->wait->culprit.tid == culprit ? weighted->weight : 0;
	}
	return (uint64_t)(ns + 0.5);
}

static void waits_are_cut_at_the_ends_of_intervals(void **state)
{
	struct scene *scene = *state;

	wait_timeline_start(&scene->timeline, 105, true);
	block(scene, scene->sleep, 110, 0, 0);
	block(scene, scene->poll, 150, 140, 0);
	block(scene, scene->sleep, 230, 220, SENDER); /* It is read before the first interval is cut. */
	assert_true(cut(scene, 100, 200));
	assert_int_equal(time_in(scene, WAIT_SLEEP, 0), 30);
	assert_int_equal(time_in(scene, WAIT_POLL, SENDER), 50);
	assert_true(cut(scene, 200, 300));
	assert_int_equal(time_in(scene, WAIT_POLL, SENDER), 20);
	assert_int_equal(time_in(scene, WAIT_SLEEP, 0), 70);
	tell(scene, SCHED_AWAKE, 401, 325, 0);
	assert_true(cut(scene, 300, 400));
	assert_int_equal(time_in(scene, WAIT_SLEEP, 0), 25);
	tell(scene, SCHED_EXITED, 450, 326, 0);
	assert_true(cut(scene, 400, 500));
	assert_int_equal(scene->weights.waits.count, 0);
}

static void a_wait_that_began_earlier_is_the_one_that_a_poll_has_found(void **state)
{
	struct scene *scene = *state;

	wait_timeline_start(&scene->timeline, 90, false);
	assert_false(cut(scene, 90, 100));
	wait_timeline_take_poll(&scene->timeline, scene->poll, scene->timeslices = 5);
	block(scene, scene->sleep, 180, 160, SENDER);
	assert_true(cut(scene, 100, 200));
	assert_int_equal(time_in(scene, WAIT_POLL, SENDER), 60);
	assert_int_equal(time_in(scene, WAIT_SLEEP, 0), 20);
}

static void a_poll_that_came_too_late_does_not_name_the_first_wait(void **state)
{
	struct scene *scene = *state;

	wait_timeline_start(&scene->timeline, 100, false);
	scene->timeslices = 5;
	wait_timeline_take_poll(&scene->timeline, scene->sleep, 6);
	block(scene, scene->sleep, 180, 160, 0);
	assert_false(cut(scene, 100, 200));
	assert_int_equal(time_in(scene, WAIT_SLEEP, 0), 20);
	assert_true(cut(scene, 200, 300));
}

static void an_interval_with_a_missed_wait_is_not_exact(void **state)
{
	struct scene *scene = *state;

	wait_timeline_start(&scene->timeline, 100, true);
	block(scene, scene->sleep, 110, 0, 0);
	scene->missed++;
	block(scene, scene->sleep, 190, 120, 0);
	assert_false(cut(scene, 100, 200));
	block(scene, scene->sleep, 290, 280, 0);
	assert_true(cut(scene, 200, 300));
	block(scene, scene->sleep, 390, 0, 0); /* The end of the wait is not known. */
	assert_false(cut(scene, 300, 400));
	scene->missed++;
	tell(scene, SCHED_AWAKE, 501, 410, 0); /* It may be in the missed wait still. */
	assert_false(cut(scene, 400, 500));
	assert_int_equal(scene->timeline.phase, TIMELINE_STOPPED);
}

static void a_report_about_an_earlier_wait_does_not_end_the_present_one(void **state)
{
	struct scene *scene = *state;

	wait_timeline_start(&scene->timeline, 100, true);
	block(scene, scene->sleep, 100, 0, 0);
	block(scene, scene->poll, 150, 140, 0);
	scene->timeslices--;
	tell(scene, SCHED_AWAKE, 149, 140, 0);
	assert_true(cut(scene, 100, 200));
	assert_int_equal(time_in(scene, WAIT_POLL, 0), 50);
}

static void the_time_before_a_thread_was_spared_counts_but_is_not_exact(void **state)
{
	struct scene *scene = *state;

	wait_timeline_start(&scene->timeline, 100, true);
	block(scene, scene->sleep, 110, 0, 0);
	tell(scene, SCHED_SPARED, 150, 140, 0);
	wait_timeline_start(&scene->timeline, 160, false);
	wait_timeline_take_poll(&scene->timeline, scene->poll, 50);
	assert_false(cut(scene, 100, 200));
	assert_int_equal(time_in(scene, WAIT_SLEEP, 0), 30);
	assert_int_equal(time_in(scene, WAIT_POLL, 0), 40);
	assert_true(cut(scene, 200, 300));
}

static void holders_go_before_wakers_and_are_weighted_by_time(void **state)
{
	struct scene *scene = *state;
	struct wait *held =
		wait_create(&(struct wait){ .kind = WAIT_LOCK, .culprit = { CULPRIT_HOLDER, 1, .tid = HOLDER } });

	wait_timeline_start(&scene->timeline, 100, true);
	block(scene, scene->lock, 100, 0, 0);
	block(scene, scene->lock, 200, 180, SENDER);
	assert_true(cut(scene, 100, 200));
	assert_int_equal(time_in(scene, WAIT_LOCK, SENDER), 80);
	wait_weights_add(&scene->timeline.readings, held, 3);
	wait_weights_add(&scene->timeline.readings, scene->lock.wait, 1);
	block(scene, scene->lock, 300, 280, SENDER);
	assert_true(cut(scene, 200, 300));
	assert_int_equal(time_in(scene, WAIT_LOCK, HOLDER), 60);
	assert_int_equal(time_in(scene, WAIT_LOCK, 0), 20);
	wait_release(held);
}

static void what_no_rival_accounts_for_has_no_culprit(void **state)
{
	struct scene *scene = *state;
	struct rivals_record *record = alloc_zeroed(1, sizeof *record + 2 * sizeof *record->rivals);

	*record = (struct rivals_record){ { .time_ns = 190 }, 70, 2 };
	record->rivals[0] = record->rivals[1] = (struct sched_rival){ { RIVAL, RIVAL, "rival" }, 25 };
	wait_timeline_start(&scene->timeline, 100, true);
	wait_timeline_add_rivals(&scene->timeline, record, wait_for_cpu);
	assert_true(cut(scene, 100, 200));
	assert_int_equal(time_in(scene, WAIT_CPU, RIVAL), 50);
	assert_int_equal(time_in(scene, WAIT_CPU, 0), 20);
	free(record);
}

static void very_many_waits_and_wakers_lose_no_time(void **state)
{
	const uint64_t count = 30000;
	struct scene *scene = *state;

	wait_timeline_start(&scene->timeline, 100, true);
	for (uint64_t i = 0; i <= count; i++)
		block(scene, i % 2 ? scene->poll : scene->sleep, 100 + 10 * i, 97 + 10 * i,
		      i % 2 ? 0 : 1 + (pid_t)(i % 999));
	assert_true(cut(scene, 100, 100 + 10 * count));
	assert_int_equal(time_in(scene, WAIT_SLEEP, 0), 7 * count / 2);
	assert_int_equal((uint64_t)wait_weights_blocked_weight(&scene->weights), 7 * count);
	assert_true(scene->weights.waits.count <= MAX_THREAD_WAITS);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test_setup_teardown(waits_are_cut_at_the_ends_of_intervals, set_up, tear_down),
		cmocka_unit_test_setup_teardown(a_wait_that_began_earlier_is_the_one_that_a_poll_has_found, set_up,
		                                tear_down),
		cmocka_unit_test_setup_teardown(a_poll_that_came_too_late_does_not_name_the_first_wait, set_up,
		                                tear_down),
		cmocka_unit_test_setup_teardown(an_interval_with_a_missed_wait_is_not_exact, set_up, tear_down),
		cmocka_unit_test_setup_teardown(a_report_about_an_earlier_wait_does_not_end_the_present_one, set_up,
		                                tear_down),
		cmocka_unit_test_setup_teardown(the_time_before_a_thread_was_spared_counts_but_is_not_exact, set_up,
		                                tear_down),
		cmocka_unit_test_setup_teardown(holders_go_before_wakers_and_are_weighted_by_time, set_up, tear_down),
		cmocka_unit_test_setup_teardown(what_no_rival_accounts_for_has_no_culprit, set_up, tear_down),
		cmocka_unit_test_setup_teardown(very_many_waits_and_wakers_lose_no_time, set_up, tear_down),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
