/* The rows that the process table makes of made-up figures, under an engine that counts nothing. */
#include <errno.h>
#include <stdlib.h>

#include "src/base/alloc.h"
#include "src/collect/tasks/process_rows.h"
#include "tests/unit/unit.h"

enum {
	MS = 1000000,
	PID = 100
};

struct fixture {
	struct context context;
	struct engine engine;
	struct process_table table;
	struct process *process;
	struct snapshot *snapshot; /* The newest. */
};

static bool is_counted(const struct thread *thread)
{
	return !thread->row.task.open_errno;
}

static int set_up(void **state)
{
	static const struct engine_ops ops = { .is_counted = is_counted };
	struct fixture *fixture = *state = alloc_zeroed(1, sizeof *fixture);

	fixture->context = (struct context){ .events = event_list_create(), .is_detailed = true };
	fixture->engine.ops = &ops;
	process_table_init(&fixture->table, &fixture->context);
	fixture->table.engine = &fixture->engine;
	fixture->process = alloc_zeroed(1, sizeof *fixture->process);
	process_table_init_process(&fixture->table, fixture->process, PID);
	process_table_add_process(&fixture->table, fixture->process);
	return 0;
}

static int tear_down(void **state)
{
	struct fixture *fixture = *state;

	VECTOR_EACH (struct thread, thread, &fixture->process->threads)
		process_table_end_thread(&fixture->table, thread, false, 1);
	process_table_free(&fixture->table);
	snapshot_release(fixture->snapshot);
	event_list_release(fixture->context.events);
	free(fixture);
	return 0;
}

static struct thread *add_thread(struct fixture *fixture, double cpu_ms)
{
	struct thread *thread = alloc_zeroed(1, sizeof *thread);

	process_table_add_thread(&fixture->table, fixture->process, thread,
	                         (struct task){ .pid = PID, .tid = (pid_t)fixture->table.next_serial });
	row_builder_add(&thread->row, SLOT_CPU, count_exact(cpu_ms * MS, MS));
	fixture->process->row.changed = true;
	return thread;
}

/* Ends an interval at `now_ns`, and returns the process's row. */
static const struct row *end_interval(struct fixture *fixture, uint64_t now_ns)
{
	snapshot_release(fixture->snapshot);
	fixture->snapshot = snapshot_create(fixture->context.events);
	process_rows_sum_threads(fixture->process, &fixture->context, false,
	                         &(struct publishing){ .snapshot = fixture->snapshot });
	process_rows_publish(&fixture->table, fixture->snapshot);
	process_rows_expire(&fixture->table, now_ns);
	return fixture->snapshot->processes.items[0];
}

static double sum_of_rows_ms(const struct row *process)
{
	double sum = 0;

	VECTOR_EACH (const struct row, row, &process->process->rows)
		sum += row->figures[SLOT_CPU].total.number;
	return sum / MS;
}

static void a_process_has_a_refusal_only_while_one_of_its_threads_does(void **state)
{
	struct fixture *fixture = *state;

	add_thread(fixture, 1);
	struct thread *refused = add_thread(fixture, 1);

	refused->row.task.open_errno = EMFILE;
	assert_int_equal(end_interval(fixture, 0)->task.open_errno, EMFILE);
	assert_int_equal(fixture->snapshot->threads_counted, 1);
	refused->row.task.open_errno = 0;
	assert_int_equal(end_interval(fixture, 0)->task.open_errno, 0);
	assert_int_equal(fixture->snapshot->threads_counted, 2);
}

static void what_the_threads_lack_of_the_total_is_a_row_of_its_own(void **state)
{
	struct fixture *fixture = *state;

	add_thread(fixture, 30);
	fixture->process->residual = &(struct residual){ 0 };
	residual_add_total(fixture->process->residual, SLOT_CPU, count_exact(50.0 * MS, MS));
	const struct row *process = end_interval(fixture, 0);
	const struct row *unattributed = process->process->rows.items[0];

	assert_count(process->figures[SLOT_CPU].interval, VALUE_EXACT, 50 * MS);
	assert_string_equal(unattributed->task.name, UNATTRIBUTED_NAME);
	assert_count(unattributed->figures[SLOT_CPU].interval, VALUE_EXACT, 20 * MS);
}

static void an_idle_process_has_a_true_zero_and_then_shares_its_row(void **state)
{
	struct fixture *fixture = *state;

	add_thread(fixture, 30);
	end_interval(fixture, 0);
	const struct row *idle = end_interval(fixture, 0);

	assert_count(idle->figures[SLOT_CPU].interval, VALUE_EXACT, 0);
	assert_count(idle->figures[SLOT_CPU].total, VALUE_EXACT, 30 * MS);
	assert_ptr_equal(end_interval(fixture, 0), idle);
}

static void idle_threads_share_their_figures_until_one_of_them_runs(void **state)
{
	struct fixture *fixture = *state;
	struct thread *first = add_thread(fixture, 0);
	struct thread *second = add_thread(fixture, 0);
	struct row *before = row_retain((struct row *)end_interval(fixture, 0));

	assert_ptr_equal(first->row.figures, second->row.figures);
	assert_ptr_equal(first->row.published->figures, second->row.published->figures);
	row_builder_add(&second->row, SLOT_CPU, count_exact(7.0 * MS, MS));
	fixture->process->row.changed = true;
	assert_int_equal(sum_of_rows_ms(end_interval(fixture, 0)), 7);
	assert_count(first->row.figures[SLOT_CPU].total, VALUE_EXACT, 0);
	assert_int_equal(sum_of_rows_ms(before), 0);
	row_release(before);
}

static void rows_still_add_up_after_exited_threads_have_expired(void **state)
{
	struct fixture *fixture = *state;

	add_thread(fixture, 0);
	for (int cpu_ms = 1; cpu_ms <= 200; cpu_ms++)
		process_table_end_thread(&fixture->table, add_thread(fixture, cpu_ms), true, 1);
	end_interval(fixture, 1);
	end_interval(fixture, 1 + ROW_LINGER_NS);
	const struct row *process = end_interval(fixture, 1 + ROW_LINGER_NS);

	/* The live thread, the 50 heaviest, and the sum of the others. */
	assert_int_equal(process->process->rows.count, 52);
	assert_count(((const struct row *)process->process->rows.items[0])->figures[SLOT_CPU].total, VALUE_EXACT,
	             150.0 * 151 / 2 * MS);
	assert_int_equal(sum_of_rows_ms(process), 200 * 201 / 2);
	assert_count(process->figures[SLOT_CPU].total, VALUE_EXACT, 200.0 * 201 / 2 * MS);
}

static void a_process_that_is_found_late_has_exact_totals_from_then_on(void **state)
{
	struct fixture *fixture = *state;

	add_thread(fixture, 30);
	fixture->process->joined_late = true;
	const struct row *process = end_interval(fixture, 0);

	assert_count(process->figures[SLOT_CPU].interval, VALUE_ESTIMATED, 30 * MS);
	assert_count(process->figures[SLOT_CPU].total, VALUE_EXACT, 30 * MS);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test_setup_teardown(a_process_has_a_refusal_only_while_one_of_its_threads_does, set_up,
		                                tear_down),
		cmocka_unit_test_setup_teardown(what_the_threads_lack_of_the_total_is_a_row_of_its_own, set_up,
		                                tear_down),
		cmocka_unit_test_setup_teardown(an_idle_process_has_a_true_zero_and_then_shares_its_row, set_up,
		                                tear_down),
		cmocka_unit_test_setup_teardown(idle_threads_share_their_figures_until_one_of_them_runs, set_up,
		                                tear_down),
		cmocka_unit_test_setup_teardown(rows_still_add_up_after_exited_threads_have_expired, set_up, tear_down),
		cmocka_unit_test_setup_teardown(a_process_that_is_found_late_has_exact_totals_from_then_on, set_up,
		                                tear_down),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
