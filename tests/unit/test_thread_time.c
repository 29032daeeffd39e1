/* A thread's running and waiting time, from made-up readings 100 ms apart. */
#include "src/collect/sessions/thread_figures.h"
#include "tests/unit/unit.h"

enum {
	MS = 1000000,
	INTERVAL_MS = 100,
	TICKLESS_CPU = 3
};

struct fixture {
	struct event_list events;
	struct context watch;
	struct thread thread;
};

/* What the kernel has booked since the thread's birth, and where the thread is: 'S', 'R' on a CPU, or 'Q' queued. */
struct booked {
	char place;
	uint64_t cpu_ms, wait_ms, timeslices, sleeps;
};

static struct thread_reading look_at(struct booked booked)
{
	struct thread_reading look = { .present = true,
		                       .status = { .state = booked.place == 'S' ? 'S' : 'R',
		                                   .processor = TICKLESS_CPU },
		                       .runnable = { booked.place != 'S', booked.place == 'R', booked.sleeps },
		                       .wall_ns = (uint64_t)INTERVAL_MS * MS };

	task_acct_set(&look.usage, FIGURE_CPU_NS, booked.cpu_ms * MS);
	task_acct_set(&look.usage, FIGURE_WAIT_NS, booked.wait_ms * MS);
	task_acct_set(&look.usage, FIGURE_TIMESLICES, booked.timeslices);
	return look;
}

static void begin(struct fixture *fixture, struct booked booked)
{
	struct thread_reading look = look_at(booked);

	fixture->watch = (struct context){ .events = &fixture->events, .interval_ns = look.wall_ns };
	fixture->thread.sheet.task.kind = ROW_THREAD;
	row_builder_start(&fixture->thread.sheet, &fixture->events);
	thread_reading_start_from(&fixture->thread, &look);
	thread_figures_begin(&fixture->thread, &fixture->events, &look);
}

static const struct figure *next_row(struct fixture *fixture, struct booked booked)
{
	struct thread_reading look = look_at(booked);

	fixture->thread.read_ns += look.wall_ns;
	thread_figures_add(&fixture->thread, &fixture->watch, &look, 0);
	row_builder_publish(&fixture->thread.sheet, &fixture->events);
	return fixture->thread.sheet.row->figures;
}

static void end(struct fixture *fixture)
{
	row_builder_free(&fixture->thread.sheet);
	id_list_free(&fixture->watch.tickless_cpus);
}

static void a_spinner_on_a_tickless_cpu_runs_all_the_time(void **state)
{
	struct fixture fixture = { 0 };

	begin(&fixture, (struct booked){ 'R', .timeslices = 1 });
	id_list_push(&fixture.watch.tickless_cpus, TICKLESS_CPU);
	for (uint64_t ms = INTERVAL_MS; ms <= 3000; ms += INTERVAL_MS) {
		const struct figure *row =
			next_row(&fixture, (struct booked){ 'R', ms / 1000 * 1000, .timeslices = 1 });

		assert_count(row[SLOT_CPU].interval, VALUE_EXACT, INTERVAL_MS * MS);
		assert_count(row[SLOT_WAIT].interval, VALUE_EXACT, 0);
	}
	end(&fixture);
}

static void a_preempted_thread_s_wait_is_split_at_the_end_of_each_interval(void **state)
{
	struct fixture fixture = { 0 };

	begin(&fixture, (struct booked){ 'R', .timeslices = 1 });
	assert_count(next_row(&fixture, (struct booked){ 'Q', 30, 0, 1, 0 })[SLOT_WAIT].interval, VALUE_EXACT, 70 * MS);
	assert_count(next_row(&fixture, (struct booked){ 'Q', 30, 0, 1, 0 })[SLOT_WAIT].interval, VALUE_EXACT,
	             100 * MS);
	const struct figure *row = next_row(&fixture, (struct booked){ 'S', 40, 190, 2, 1 });

	assert_count(row[SLOT_WAIT].interval, VALUE_EXACT, 20 * MS);
	assert_count(row[SLOT_WAIT].total, VALUE_EXACT, 190 * MS);
	end(&fixture);
}

static void a_wait_that_began_at_an_unknown_moment_is_marked_until_it_is_booked(void **state)
{
	struct fixture fixture = { 0 };

	begin(&fixture, (struct booked){ 'S', .timeslices = 1, .sleeps = 1 });
	assert_false(count_is_known(next_row(&fixture, (struct booked){ 'Q', 0, 0, 1, 1 })[SLOT_WAIT].interval));
	const struct figure *row = next_row(&fixture, (struct booked){ 'Q', 0, 0, 1, 1 });

	assert_count(row[SLOT_WAIT].interval, VALUE_EXACT, 100 * MS);
	assert_count(row[SLOT_WAIT].total, VALUE_ESTIMATED, 100 * MS);
	row = next_row(&fixture, (struct booked){ 'S', 10, 150, 2, 2 });
	assert_true(row[SLOT_WAIT].interval.may_be_high);
	assert_count(row[SLOT_WAIT].total, VALUE_EXACT, 150 * MS);
	end(&fixture);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_spinner_on_a_tickless_cpu_runs_all_the_time),
		cmocka_unit_test(a_preempted_thread_s_wait_is_split_at_the_end_of_each_interval),
		cmocka_unit_test(a_wait_that_began_at_an_unknown_moment_is_marked_until_it_is_booked),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
