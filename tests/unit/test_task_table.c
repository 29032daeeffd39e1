/* The table of tasks: its columns, the order of its lines, and the groups behind Prometheus' series. */
#include <stdio.h>
#include <string.h>

#include "src/base/clock.h"
#include "src/base/text.h"
#include "tests/unit/unit.h"
#include "ui/report/prometheus_series.h"
#include "ui/table/task_list.h"

static const struct vector no_metrics = { 0 };

/* An interval of two seconds with two events. */
static struct snapshot *create_snapshot(void)
{
	struct event_list *events = event_list_create();

	events->events[events->count++] = (struct event){ 1, "page-faults", "FAULTS", .scope = SCOPE_USER };
	events->events[events->count++] = (struct event){ 2, "written", .unit = "bytes", .scope = SCOPE_BOTH };
	struct snapshot *snapshot = snapshot_create(events);

	event_list_release(events);
	snapshot->end_ns = 2 * NS_PER_SECOND;
	return snapshot;
}

/* The process runs for a quarter of the interval, and has the same count of both events. */
static struct row *add_process(struct snapshot *snapshot, const char *name, struct count count)
{
	struct count cpu = count_exact(5e8, 1);
	struct figure figures[] = {
		[SLOT_CPU] = { cpu, cpu }, [SLOT_FIRST_EVENT] = { count, count }, { count, count }
	};
	struct task task = { snapshot->processes.count + 1, ROW_PROCESS, .pid = 1, .state = 'S' };

	snprintf(task.name, sizeof task.name, "%s", name);
	struct row *row = row_create(&task, figures, row_slots(snapshot->events));

	row->process = row_copy_process_info(&(struct process_info){ .resident_bytes = 1 });
	vector_push(&snapshot->processes, row);
	return row;
}

static void assert_order(const struct snapshot *snapshot, struct task_settings settings, const char *expected)
{
	struct task_list list = { 0 };
	char names[256] = "";

	settings.metrics = &no_metrics;
	task_list_build(&list, snapshot, &settings);
	for (size_t i = 0; i < list.lines.count; i++)
		text_append(names, sizeof names, "%s%s", i ? " " : "", list.lines.items[i].row->task.name);
	assert_string_equal(names, expected);
	task_list_free(&list);
}

static void unknown_figures_sort_last_in_either_direction(void **state)
{
	struct snapshot *snapshot = create_snapshot();

	add_process(snapshot, "(rest)", count_exact(99, 1))->task.kind = ROW_UNATTRIBUTED_IN_TARGET;
	add_process(snapshot, "denied", (struct count){ 50, .state = VALUE_DENIED });
	add_process(snapshot, "Few", count_exact(1, 1));
	add_process(snapshot, "many", (struct count){ 9, .state = VALUE_ESTIMATED });
	assert_order(snapshot, (struct task_settings){ .sort = "page-faults" }, "many Few denied (rest)");
	assert_order(snapshot, (struct task_settings){ .sort = "page-faults", .reversed = true },
	             "Few many denied (rest)");
	assert_order(snapshot, (struct task_settings){ .sort = "name" }, "denied Few many (rest)");
	assert_order(snapshot, (struct task_settings){ .sort = "name", .reversed = true }, "many Few denied (rest)");
	assert_order(snapshot, (struct task_settings){ .sort = "name", .filter = "N" }, "denied many");
	snapshot_release(snapshot);
}

static void against_a_baseline_the_largest_change_sorts_first(void **state)
{
	struct snapshot *baseline = create_snapshot();
	struct snapshot *shown = create_snapshot();

	add_process(baseline, "steady", count_exact(100, 1));
	add_process(baseline, "fallen", count_exact(50, 1));
	add_process(baseline, "gone", count_exact(20, 1));
	add_process(shown, "steady", count_exact(101, 1));
	add_process(shown, "fallen", count_exact(5, 1));
	assert_order(shown, (struct task_settings){ .sort = "page-faults", .baseline = baseline },
	             "fallen gone steady");
	snapshot_release(baseline);
	snapshot_release(shown);
}

static void assert_shown(const struct snapshot *snapshot, enum count_mode mode, const char *typed, const char *expected)
{
	const struct row *row = snapshot->processes.items[0];
	struct table_columns columns;
	char text[COLUMN_TITLE_SIZE + NUMBER_SIZE];

	table_columns_make(&columns, &task_columns,
	                   (struct table_options){ AUDIENCE_SCREEN, TASKS_PROCESSES, mode, snapshot->events,
	                                           .metrics = &no_metrics });
	int found = table_columns_find(&columns, typed);

	assert_true(found >= 0);
	int length = snprintf(text, sizeof text, "%s ", columns.items[found].title);

	cell_to_text(table_read(&columns.items[found], &(struct task_line){ snapshot, row, row }), text + length,
	             NUMBER_SIZE);
	assert_string_equal(text, expected);
}

static void a_column_follows_the_mode_and_its_events_unit(void **state)
{
	struct snapshot *snapshot = create_snapshot();

	add_process(snapshot, "a", count_exact(4096, 1));
	assert_shown(snapshot, MODE_RATE, "%cpu", "CPU% 25.0");
	assert_shown(snapshot, MODE_TOTAL, "cpu_pct", "CPU 500ms");
	assert_shown(snapshot, MODE_RATE, "faults", "FAULTS:u/s 2.05k");
	assert_shown(snapshot, MODE_INTERVAL, "Page-Faults", "FAULTS:u 4.10k");
	assert_shown(snapshot, MODE_RATE, "written/s", "written/s 2.00K");
	snapshot_release(snapshot);
}

static void add_minute(struct series_set *set, uint64_t minute, const char *name, uint64_t resident_bytes)
{
	struct snapshot *snapshot = create_snapshot();
	struct row *row = add_process(snapshot, name, count_exact(1, 1));

	row->task.serial = minute;
	row->process->resident_bytes = resident_bytes;
	row->process->cgroup = shared_text_create("/");
	snapshot->end_ns = minute * 60 * NS_PER_SECOND;
	prometheus_series_add_snapshot(set, snapshot, snapshot->events);
	snapshot_release(snapshot);
}

static void a_group_gives_up_its_series_only_after_a_long_rest(void **state)
{
	struct series_set set;

	prometheus_series_init(&set, 1, false);
	add_minute(&set, 1, "kworker/0:1", 0);
	add_minute(&set, 2, "kworker/1:2-events", 0);
	add_minute(&set, 16, "a/b", 1);
	const struct series_group *group = set.groups.items[0];

	assert_string_equal(group->key.name, "kworker");
	assert_int_equal(group->sums[SLOT_FIRST_EVENT].number, 2);
	add_minute(&set, 17, "a/b", 1);
	group = set.groups.items[0];
	assert_string_equal(group->key.name, "a/b");
	assert_int_equal(group->sums[SLOT_FIRST_EVENT].number, 1);
	assert_int_equal(set.other.sums[SLOT_FIRST_EVENT].number, 1);
	prometheus_series_free(&set);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(unknown_figures_sort_last_in_either_direction),
		cmocka_unit_test(against_a_baseline_the_largest_change_sorts_first),
		cmocka_unit_test(a_column_follows_the_mode_and_its_events_unit),
		cmocka_unit_test(a_group_gives_up_its_series_only_after_a_long_rest),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
