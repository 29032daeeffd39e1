#include <errno.h>

#include "src/collect/tasks/process_rows.h"
#include "tests/unit/unit.h"

static int publish_refusal(struct process *process, const struct context *watch)
{
	process->sheet.changed = true;
	process_rows_settle(process, watch);
	process_rows_publish(process, watch);
	return process->sheet.row->task.open_errno;
}

static void a_process_has_a_refusal_only_while_one_of_its_threads_does(void **state)
{
	struct event_list events = { 0 };
	const struct context watch = { .events = &events };
	struct process process = { 0 };
	struct thread threads[2] = { [1].sheet.task.open_errno = EMFILE };

	row_builder_start(&process.sheet, &events);
	for (size_t i = 0; i < 2; i++) {
		row_builder_start(&threads[i].sheet, &events);
		vector_push(&process.threads, &threads[i]);
	}
	assert_int_equal(publish_refusal(&process, &watch), EMFILE);
	threads[1].sheet.task.open_errno = 0;
	assert_int_equal(publish_refusal(&process, &watch), 0);
	for (size_t i = 0; i < 2; i++)
		row_builder_free(&threads[i].sheet);
	row_builder_free(&process.sheet);
	vector_free(&process.threads);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_process_has_a_refusal_only_while_one_of_its_threads_does),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
