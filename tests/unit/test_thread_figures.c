/* A thread's figures, worked out from made-up readings 100 ms apart. */
#include "src/collect/sessions/counting_window.h"
#include "tests/unit/unit.h"

enum {
	MS = 1000000,
	INTERVAL_MS = 100,
	TICK_MS = 4,
	FAULTS = SLOT_FIRST_EVENT,
	CYCLES,
	WAIT_TIME,
};

/* Faults can come from /proc; cycles need a counter. */
static struct event_list events = { .count = 3,
	                            .events = { { .id = 1, .via_perf = true, .figure = FIGURE_FAULTS },
	                                        { .id = 2, .via_perf = true },
	                                        { .id = 3, .figure = FIGURE_WAIT_NS } } };
static const struct target target;
static const struct context context = { &target, &events, .interval_ns = (uint64_t)INTERVAL_MS * MS };

struct fixture {
	struct thread thread;
	struct thread_baseline last;
	bool is_tickless;
	uint64_t stolen_ns;
};

/* What the kernel has accounted since the thread's birth, and its place: 'S', 'R' on a CPU, 'Q' queued, or 'X' gone. */
struct accounted {
	char place;
	uint64_t cpu_ms, wait_ms, timeslices, sleeps, faults;
	uint64_t clock_ms, cycles; /* Since the reading before, by its session. It has one if the clock is not 0. */
};

static struct thread_reading reading_of(const struct fixture *fixture, struct accounted accounted)
{
	struct thread_reading reading = { .time_ns = fixture->last.read_ns + context.interval_ns,
		                          .wall_ns = context.interval_ns,
		                          .has_session = accounted.clock_ms > 0,
		                          .no_counter_reason = VALUE_NOT_COUNTED,
		                          .session.clock_ns = accounted.clock_ms * MS,
		                          .tick_ns = (uint64_t)TICK_MS * MS,
		                          .is_tickless = fixture->is_tickless };

	if (reading.has_session)
		reading.session.counts[CYCLES - SLOT_FIRST_EVENT] =
			count_exact((double)accounted.cycles, reading.session.clock_ns);
	if (accounted.place == 'X')
		return reading;
	reading.is_present = true;
	reading.status.state = accounted.place == 'S' ? 'S' : 'R';
	reading.runnable = (struct runnable_state){ accounted.place != 'S', accounted.place == 'R', accounted.sleeps };
	task_acct_set(&reading.acct, FIGURE_CPU_NS, accounted.cpu_ms * MS);
	task_acct_set(&reading.acct, FIGURE_WAIT_NS, accounted.wait_ms * MS);
	task_acct_set(&reading.acct, FIGURE_TIMESLICES, accounted.timeslices);
	task_acct_set(&reading.acct, FIGURE_FAULTS, accounted.faults);
	return reading;
}

static struct thread_reading begin(struct fixture *fixture, struct accounted accounted)
{
	struct thread_reading reading = reading_of(fixture, accounted);

	fixture->thread.row.task = (struct task){ .kind = ROW_THREAD, .since_ns = reading.time_ns };
	row_builder_start(&fixture->thread.row, &events);
	thread_figures_start_from(&fixture->thread, &fixture->last, &reading);
	thread_figures_begin(&fixture->thread, &events, &reading);
	return reading;
}

static const struct figure *publish(struct fixture *fixture)
{
	row_builder_publish(&fixture->thread.row, &events, NULL);
	return fixture->thread.row.published->figures;
}

static const struct figure *next_row(struct fixture *fixture, struct accounted accounted)
{
	struct thread_reading reading = reading_of(fixture, accounted);

	fixture->stolen_ns += thread_figures_add(&fixture->thread, &fixture->last, &reading, 0, &context);
	return publish(fixture);
}

static void end(struct fixture *fixture)
{
	row_builder_reset(&fixture->thread.row);
}

static void the_session_s_clock_fills_in_the_scheduler_s_lag_and_is_not_counted_twice(void **state)
{
	struct fixture fixture = { 0 };

	begin(&fixture, (struct accounted){ 'S', .timeslices = 1 });
	assert_count(next_row(&fixture, (struct accounted){ 'R', 47, 0, 2, .clock_ms = 50 })[SLOT_CPU].interval,
	             VALUE_EXACT, 50 * MS);
	const struct figure *row = next_row(&fixture, (struct accounted){ 'S', 60, 0, 2, 1, .clock_ms = 10 });

	assert_count(row[SLOT_CPU].interval, VALUE_EXACT, 10 * MS);
	assert_count(row[SLOT_CPU].total, VALUE_EXACT, 60 * MS);
	assert_int_equal(fixture.stolen_ns, 0);
	end(&fixture);
}

static void time_that_a_hypervisor_stole_is_not_cpu_time(void **state)
{
	struct fixture fixture = { 0 };

	begin(&fixture, (struct accounted){ 'S', .timeslices = 1 });
	assert_count(next_row(&fixture, (struct accounted){ 'S', 30, 0, 2, 1, .clock_ms = 80 })[SLOT_CPU].interval,
	             VALUE_EXACT, 30 * MS);
	assert_int_equal(fixture.stolen_ns, 50 * MS);
	end(&fixture);
}

static void without_a_session_proc_gives_what_it_has_and_the_rest_is_unknown(void **state)
{
	struct fixture fixture = { 0 };

	begin(&fixture, (struct accounted){ 'S', 500, 0, 1, .faults = 1000 });
	const struct figure *row = next_row(&fixture, (struct accounted){ 'S', 520, 5, 2, 1, .faults = 1007 });

	assert_count(row[FAULTS].total, VALUE_EXACT, 7);
	assert_count(row[WAIT_TIME].total, VALUE_EXACT, 5 * MS);
	assert_int_equal(row[CYCLES].interval.state, VALUE_NOT_COUNTED);
	assert_false(count_is_known(row[CYCLES].total));
	end(&fixture);
}

static void a_thread_that_has_gone_keeps_what_its_session_saw_and_its_other_totals_are_lower_bounds(void **state)
{
	struct fixture fixture = { 0 };

	begin(&fixture, (struct accounted){ 'S', .timeslices = 1, .clock_ms = 1 });
	next_row(&fixture, (struct accounted){ 'S', 30, 0, 2, 1, 9, .clock_ms = 30, .cycles = 3000 });
	const struct figure *row = next_row(&fixture, (struct accounted){ 'X', .clock_ms = 10, .cycles = 1000 });

	assert_count(row[SLOT_CPU].total, VALUE_EXACT, 40 * MS);
	assert_count(row[CYCLES].total, VALUE_EXACT, 4000);
	assert_count(row[FAULTS].total, VALUE_ESTIMATED, 9);
	assert_false(row[FAULTS].total.may_be_high);
	assert_int_equal(1000 * count_coverage(row[FAULTS].total), 750);
	end(&fixture);
}

static void a_newborn_is_credited_with_what_the_kernel_has_and_marked_for_what_no_counter_saw(void **state)
{
	struct fixture fixture = { 0 };
	struct thread_reading reading =
		begin(&fixture, (struct accounted){ 'S', 3, 1, 1, 1, 40, .clock_ms = 1, .cycles = 100 });

	thread_figures_credit_birth(&fixture.thread, &fixture.last, &reading, &(struct session_reading){ 0 },
	                            reading.time_ns, &context);
	const struct figure *row = publish(&fixture);

	assert_count(row[SLOT_CPU].total, VALUE_EXACT, 3 * MS);
	assert_count(row[FAULTS].total, VALUE_EXACT, 40);
	assert_count(row[CYCLES].total, VALUE_ESTIMATED, 100);
	end(&fixture);
}

static void a_counting_window_is_scaled_by_cpu_time_unless_it_was_too_short(void **state)
{
	const struct count ran = count_exact(50.0 * MS, 0);
	struct count scaled = counting_window_scale(count_exact(70, MS), MS, ran, context.interval_ns);

	assert_count(scaled, VALUE_ESTIMATED, 3500);
	assert_true(scaled.may_be_high);
	assert_int_equal(1000 * count_coverage(scaled), 20);
	assert_false(
		count_is_known(counting_window_scale(count_exact(7, MS / 100), MS / 100, ran, context.interval_ns)));
	assert_count(counting_window_scale((struct count){ 0 }, 0, count_exact(0, 0), context.interval_ns), VALUE_EXACT,
	             0);
}

static void a_spinner_on_a_tickless_cpu_runs_all_the_time(void **state)
{
	struct fixture fixture = { 0 };

	begin(&fixture, (struct accounted){ 'R', .timeslices = 1 });
	fixture.is_tickless = true;
	for (uint64_t ms = INTERVAL_MS; ms <= 3000; ms += INTERVAL_MS) {
		const struct figure *row =
			next_row(&fixture, (struct accounted){ 'R', ms / 1000 * 1000, .timeslices = 1 });

		assert_count(row[SLOT_CPU].interval, VALUE_EXACT, INTERVAL_MS * MS);
		assert_count(row[SLOT_WAIT].interval, VALUE_EXACT, 0);
	}
	end(&fixture);
}

/* It has run for 700 ms since the kernel last accounted it. */
static void a_tickless_cpu_s_time_from_before_the_baseline_belongs_to_no_interval(void **state)
{
	for (uint64_t clock_ms = 0; clock_ms <= INTERVAL_MS; clock_ms += INTERVAL_MS) {
		struct fixture fixture = { .is_tickless = true };

		begin(&fixture, (struct accounted){ 'R', .timeslices = 1 });
		for (uint64_t ms = 700 + INTERVAL_MS; ms <= 2500; ms += INTERVAL_MS) {
			struct accounted now = { ms < 2500 ? 'R' : 'S', ms < 2500 ? ms / 1000 * 1000 : ms,
				                 .timeslices = 1, .clock_ms = clock_ms };

			assert_count(next_row(&fixture, now)[SLOT_CPU].interval, VALUE_EXACT, INTERVAL_MS * MS);
		}
		assert_int_equal(fixture.last.earlier_ns, 700 * MS);
		assert_int_equal(fixture.last.possibly_earlier_ns + fixture.stolen_ns, 0);
		end(&fixture);
	}
}

static void a_preempted_thread_s_wait_is_split_at_the_end_of_each_interval(void **state)
{
	struct fixture fixture = { 0 };

	begin(&fixture, (struct accounted){ 'R', .timeslices = 1 });
	assert_count(next_row(&fixture, (struct accounted){ 'Q', 30, 0, 1, .sleeps = 0 })[SLOT_WAIT].interval,
	             VALUE_EXACT, 70 * MS);
	assert_count(next_row(&fixture, (struct accounted){ 'Q', 30, 0, 1, .sleeps = 0 })[SLOT_WAIT].interval,
	             VALUE_EXACT, 100 * MS);
	const struct figure *row = next_row(&fixture, (struct accounted){ 'S', 40, 190, 2, .sleeps = 1 });

	assert_count(row[SLOT_WAIT].interval, VALUE_EXACT, 20 * MS);
	assert_count(row[SLOT_WAIT].total, VALUE_EXACT, 190 * MS);
	end(&fixture);
}

static void a_wait_that_began_at_an_unknown_moment_is_marked_until_it_is_accounted(void **state)
{
	struct fixture fixture = { 0 };

	begin(&fixture, (struct accounted){ 'S', .timeslices = 1, .sleeps = 1 });
	assert_false(count_is_known(
		next_row(&fixture, (struct accounted){ 'Q', 0, 0, 1, .sleeps = 1 })[SLOT_WAIT].interval));
	const struct figure *row = next_row(&fixture, (struct accounted){ 'Q', 0, 0, 1, .sleeps = 1 });

	assert_count(row[SLOT_WAIT].interval, VALUE_EXACT, 100 * MS);
	assert_count(row[SLOT_WAIT].total, VALUE_ESTIMATED, 100 * MS);
	assert_count(row[WAIT_TIME].total, VALUE_ESTIMATED, 100 * MS);
	row = next_row(&fixture, (struct accounted){ 'S', 10, 150, 2, .sleeps = 2 });
	assert_true(row[SLOT_WAIT].interval.may_be_high);
	assert_count(row[SLOT_WAIT].total, VALUE_EXACT, 150 * MS);
	end(&fixture);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(the_session_s_clock_fills_in_the_scheduler_s_lag_and_is_not_counted_twice),
		cmocka_unit_test(time_that_a_hypervisor_stole_is_not_cpu_time),
		cmocka_unit_test(without_a_session_proc_gives_what_it_has_and_the_rest_is_unknown),
		cmocka_unit_test(
			a_thread_that_has_gone_keeps_what_its_session_saw_and_its_other_totals_are_lower_bounds),
		cmocka_unit_test(a_newborn_is_credited_with_what_the_kernel_has_and_marked_for_what_no_counter_saw),
		cmocka_unit_test(a_counting_window_is_scaled_by_cpu_time_unless_it_was_too_short),
		cmocka_unit_test(a_spinner_on_a_tickless_cpu_runs_all_the_time),
		cmocka_unit_test(a_tickless_cpu_s_time_from_before_the_baseline_belongs_to_no_interval),
		cmocka_unit_test(a_preempted_thread_s_wait_is_split_at_the_end_of_each_interval),
		cmocka_unit_test(a_wait_that_began_at_an_unknown_moment_is_marked_until_it_is_accounted),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
