/* Groups of made-up processes: their sums, their order, their totals over a run, and the folding of exited ones. */
#include <stdio.h>
#include <string.h>

#include "src/base/alloc.h"
#include "src/base/clock.h"
#include "src/base/text.h"
#include "tests/unit/unit.h"
#include "ui/report/group_totals.h"
#include "ui/table/peaks.h"
#include "ui/table/short_process_sums.h"

enum {
	FAULTS = SLOT_FIRST_EVENT,
	SIZE,
	PEAK,
	RSS_ID = 2,
};

struct made_up {
	const char *name;
	pid_t pid, ppid;
	double cpu, size;
	enum row_life life;
	uid_t uid;
};

static const struct vector no_metrics = { 0 };

static int set_up(void **state)
{
	struct event_list *events = *state = event_list_create();

	events->events[events->count++] = (struct event){ 1, .name = "page-faults" };
	events->events[events->count++] = (struct event){ RSS_ID, "rss", .figure = FIGURE_RSS };
	events->events[events->count++] = (struct event){ 3, "rss", .figure = FIGURE_RSS, .copy_of = RSS_ID };
	return 0;
}

static int tear_down(void **state)
{
	event_list_release(*state);
	return 0;
}

/* Its serial is its pid, and its CPU time, in the interval and in total, is also its count of faults. */
static struct row *add(struct snapshot *snapshot, struct made_up process)
{
	struct count cpu = count_exact(process.cpu, 10);
	struct count size = count_exact(process.size, 0);
	struct figure figures[] = {
		[SLOT_CPU] = { cpu, cpu }, [FAULTS] = { cpu, cpu }, [SIZE].total = size, [PEAK].total = size
	};
	struct task task = { (uint64_t)process.pid,
		             ROW_PROCESS,
		             process.life,
		             process.pid,
		             .since_ns = 1,
		             .until_ns = process.life ? 2 : 0,
		             .state = process.life ? STATE_EXITED : 'S' };

	snprintf(task.name, sizeof task.name, "%s", process.name);
	struct row *row = row_create(&task, figures, row_slots(snapshot->events));

	row->process = row_copy_process_info(
		&(struct process_info){ .uid = process.uid, .ppid = process.ppid, .user = "user" });
	vector_push(&snapshot->processes, row);
	return row;
}

static struct snapshot *make(void **state, const struct made_up *processes)
{
	struct snapshot *snapshot = snapshot_create(*state);

	snapshot->end_ns = NS_PER_SECOND;
	for (; processes->name; processes++)
		add(snapshot, *processes);
	return snapshot;
}

#define MAKE(...) make(state, (const struct made_up[]){ __VA_ARGS__, { 0 } })

/* Each line as its label and its CPU time. */
static void assert_lines(const struct snapshot *snapshot, struct task_settings settings, const char *expected)
{
	struct snapshot *grouped = task_groups_make(snapshot, &settings.groups, NULL);
	struct task_list list = { 0 };
	char lines[512] = "";
	char label[128];

	settings.metrics = &no_metrics;
	task_list_build(&list, grouped, &settings);
	for (size_t i = 0; i < list.lines.count; i++) {
		const struct row *row = list.lines.items[i].row;

		cell_to_text(task_columns_label(row, row->task.name, settings.mode), label, sizeof label);
		text_append(lines, sizeof lines, "%s=%g|", label, row->figures[SLOT_CPU].total.number);
	}
	assert_string_equal(lines, expected);
	task_list_free(&list);
	snapshot_release(grouped);
}

static void groups_are_summed_sorted_filtered_and_opened(void **state)
{
	struct snapshot *snapshot =
		MAKE({ "web", 10, .cpu = 3 }, { "db", 11, .cpu = 5, .uid = 7 }, { "web", 12, .cpu = 4 });
	const struct row *web = snapshot->processes.items[0];
	struct task_settings settings = { .groups.by = GROUP_BY_NAME };

	assert_lines(snapshot, settings, "web=7|db=5|");
	assert_lines(snapshot, (struct task_settings){ .groups.by = GROUP_BY_USER, .reversed = true },
	             "user=5|user=7|");
	assert_lines(snapshot, (struct task_settings){ .groups = { GROUP_BY_NAME, .filters_by_uid = true, .uid = 7 } },
	             "db=5|");
	assert_lines(snapshot, (struct task_settings){ .groups.by = GROUP_BY_NAME, .filter = "12" }, "web=7|");
	settings.groups.opened = group_serial_of(GROUP_BY_NAME, &web->task, web->process);
	assert_lines(snapshot, settings, "web=4|web=3|");
	snapshot_release(snapshot);
}

static void an_unknown_part_makes_a_sum_a_lower_bound(void **state)
{
	struct snapshot *snapshot = MAKE({ "web", 10, .cpu = 3, .size = 100 });
	struct row *denied = add(snapshot, (struct made_up){ "web", 11, .cpu = 4 });

	denied->figures[FAULTS].interval = count_unknown(VALUE_DENIED, 10);
	denied->figures[SIZE].total = count_unknown(VALUE_DENIED, 0);
	struct snapshot *grouped = task_groups_make(snapshot, &(struct group_query){ .by = GROUP_BY_NAME }, NULL);
	const struct row *web = grouped->processes.items[0];

	assert_count(web->figures[SLOT_CPU].interval, VALUE_EXACT, 7);
	assert_count(web->figures[FAULTS].interval, VALUE_ESTIMATED, 3);
	assert_count(snapshot_event_count(grouped, web, RSS_ID, PERIOD_INTERVAL), VALUE_ESTIMATED, 100);
	assert_false(count_is_known(snapshot_event_count(grouped, web, RSS_ID, PERIOD_TOTAL)));
	snapshot_release(grouped);
	snapshot_release(snapshot);
}

static void a_tree_has_sums_and_survives_loops_and_reused_ids(void **state)
{
	struct snapshot *snapshot =
		MAKE({ "make", 10, 1, .cpu = 1 }, { "cc", 11, 10, .cpu = 2 }, { "as", 12, 11, .cpu = 8 },
	             { "ld", 13, 10, .cpu = 4 }, { "orphan", 14, 15, .cpu = 0.5 });
	struct snapshot *loop = MAKE({ "a", 10, 11, .cpu = 1 }, { "b", 11, 10, .cpu = 2 });
	struct snapshot *grouped = task_groups_make(loop, &(struct group_query){ .by = GROUP_BY_TREE }, NULL);

	add(snapshot, (struct made_up){ "later", 15, .ppid = 1 })->task.start_ticks = 9;
	assert_lines(snapshot, (struct task_settings){ .groups.by = GROUP_BY_TREE },
	             "make=15|  cc=10|    as=8|  ld=4|orphan=0.5|later=0|");
	assert_lines(snapshot, (struct task_settings){ .groups.by = GROUP_BY_TREE, .filter = "as" },
	             "make=15|  cc=10|    as=8|");
	assert_count(task_groups_sum(grouped)->figures[SLOT_CPU].total, VALUE_EXACT, 3);
	snapshot_release(grouped);
	snapshot_release(loop);
	snapshot_release(snapshot);
}

static void exited_short_processes_fold_by_name(void **state)
{
	struct snapshot *snapshot = MAKE({ "gzip", 10, .cpu = 1 }, { "sh", 11, .cpu = 2, .life = ROW_JUST_ENDED });

	for (pid_t pid = 12; pid < 312; pid++)
		add(snapshot, (struct made_up){ "gzip", pid, .cpu = 1, .life = ROW_JUST_ENDED });
	struct row *earlier = add(snapshot, (struct made_up){ "gzip", 400, .cpu = 50 });

	earlier->task.kind = ROW_EXITED_EARLIER;
	earlier->process->members.gone = 25;
	assert_lines(snapshot, (struct task_settings){ .groups.by = GROUP_OF_GONE }, "gzip, 300 gone=350|sh=2|gzip=1|");
	assert_lines(snapshot, (struct task_settings){ .groups.by = GROUP_OF_GONE, .mode = MODE_TOTAL },
	             "gzip, 325 gone=350|sh=2|gzip=1|");
	snapshot_release(snapshot);
}

static void the_history_sums_a_storm_and_its_groups_stay_the_same(void **state)
{
	struct snapshot *snapshot = MAKE({ "sh", 10, .cpu = 2 });
	const struct row *parent = snapshot->processes.items[0];
	struct task tree = { .serial = group_serial_of(GROUP_BY_TREE, &parent->task, parent->process) };
	struct id_list pids = { 0 };

	for (pid_t pid = 11; pid < 3011; pid++)
		add(snapshot, (struct made_up){ "gzip", pid, 10, .cpu = 1, .life = ROW_JUST_ENDED });
	struct snapshot *shrunk = short_process_sums_make(snapshot);

	assert_int_equal(shrunk->processes.count, 102);
	assert_lines(shrunk, (struct task_settings){ .groups.by = GROUP_OF_GONE }, "gzip, 3000 gone=3000|sh=2|");
	assert_lines(shrunk, (struct task_settings){ .groups.by = GROUP_BY_TREE }, "sh=3002|  gzip=3000|");
	group_list_members(&tree, &shrunk->processes, &pids);
	assert_int_equal(pids.count, 3001);
	id_list_free(&pids);
	snapshot_release(shrunk);
	snapshot_release(snapshot);
}

static void an_idle_group_is_not_summed_again(void **state)
{
	struct group_query query = { .by = GROUP_BY_NAME };
	struct snapshot *first = MAKE({ "idle", .pid = 10 });
	struct snapshot *second = snapshot_create(*state);

	vector_push(&second->processes, row_retain(first->processes.items[0]));
	struct snapshot *before = task_groups_make(first, &query, NULL);
	struct snapshot *same = task_groups_make(second, &query, before);

	add(second, (struct made_up){ "idle", 11, .cpu = 1 });
	struct snapshot *joined = task_groups_make(second, &query, before);

	assert_ptr_equal(same->processes.items[0], before->processes.items[0]);
	assert_int_equal(((struct row *)joined->processes.items[0])->process->members.live, 2);
	snapshot_release(joined);
	snapshot_release(same);
	snapshot_release(before);
	snapshot_release(second);
	snapshot_release(first);
}

static void totals_keep_the_exited_and_the_peak_is_of_the_sum(void **state)
{
	struct snapshot *intervals[] = {
		MAKE({ "web", 10, .cpu = 1, .size = 80 }, { "web", 11, .cpu = 2, .size = 10 }),
		MAKE({ "web", 10, .cpu = 3, .life = ROW_JUST_ENDED }, { "web", 11, .cpu = 4, .size = 70 }),
		MAKE({ "web", 10, .cpu = 3, .life = ROW_LINGERING }, { "web", 11, .cpu = 5, .size = 20 }),
	};
	struct group_totals totals = { .by = GROUP_BY_NAME };

	for (size_t i = 0; i < COUNT_OF(intervals); i++) {
		group_totals_add(&totals, intervals[i]);
		snapshot_release(intervals[i]);
	}
	struct snapshot *finished = group_totals_finish(&totals);

	assert_int_equal(finished->processes.count, 2);
	VECTOR_EACH (const struct row, row, &finished->processes) {
		assert_count(row->figures[SLOT_CPU].total, VALUE_EXACT, 8);
		assert_count(snapshot_event_count(finished, row, RSS_ID, PERIOD_TOTAL), VALUE_EXACT, 90);
		assert_int_equal(row->process->members.live + row->process->members.gone, 2);
	}
	snapshot_release(finished);
	group_totals_free(&totals);
}

static void a_peak_that_lacks_a_member_or_a_part_of_the_run_is_a_lower_bound(void **state)
{
	struct snapshot *snapshot =
		MAKE({ "long", 1, 0, 30, 700, .life = ROW_LIVE }, { "brief", 2, 1, 10, 0, .life = ROW_JUST_ENDED });
	const struct row *first = snapshot->processes.items[0];
	struct group_totals totals = { .by = GROUP_OF_ALL };

	((struct row *)snapshot->processes.items[1])->figures[PEAK].total = count_unknown(VALUE_NOT_COUNTED, 1);
	group_totals_add(&totals, snapshot);
	struct snapshot *finished = group_totals_finish(&totals);
	struct count peak = snapshot_event_count(finished, task_groups_sum(finished), RSS_ID, PERIOD_TOTAL);

	assert_true(peak.state == VALUE_ESTIMATED && !peak.may_be_high && peak.number == 700);
	assert_int_equal(snapshot_event_count(snapshot, first, RSS_ID, PERIOD_TOTAL).state, VALUE_EXACT);
	snapshot->counted_since_ns[SIZE - SLOT_FIRST_EVENT] = NS_PER_SECOND / 2;
	peak = snapshot_event_count(snapshot, first, RSS_ID, PERIOD_TOTAL);
	assert_true(peak.state == VALUE_ESTIMATED && !peak.may_be_high && peak.number == 700);
	assert_int_equal(snapshot_event_count(snapshot, first, RSS_ID, PERIOD_INTERVAL).state, VALUE_EXACT);
	snapshot_release(finished);
	group_totals_free(&totals);
	snapshot_release(snapshot);
}

static enum value_state state_of_user_time(double cpu_ms, double user_ms, double system_ms)
{
	struct event_list *events = event_list_create();

	events->events[events->count++] = (struct event){ 1, "user-time", .figure = FIGURE_USER_NS };
	events->events[events->count++] = (struct event){ 2, "system-time", .figure = FIGURE_SYSTEM_NS };
	struct snapshot *snapshot = snapshot_create(events);
	struct figure figures[] = { [SLOT_CPU].total = count_exact(cpu_ms * 1e6, 1),
		                    [SLOT_FIRST_EVENT].total = count_exact(user_ms * 1e6, 1),
		                    [SLOT_FIRST_EVENT + 1].total = count_exact(system_ms * 1e6, 1) };
	struct count user = snapshot_event_count(snapshot, &(struct row){ .figures = figures }, 1, PERIOD_TOTAL);

	snapshot_release(snapshot);
	event_list_release(events);
	return user.state;
}

static void times_in_steps_that_miss_the_cpu_time_are_marked_or_unknown(void **state)
{
	assert_int_equal(state_of_user_time(5, 0, 0), VALUE_NOT_COUNTED);
	assert_int_equal(state_of_user_time(27, 10, 10), VALUE_ESTIMATED);
	assert_int_equal(state_of_user_time(1007, 990, 10), VALUE_EXACT);
	assert_int_equal(state_of_user_time(5, 0, 5), VALUE_EXACT);
	assert_int_equal(state_of_user_time(0, 0, 0), VALUE_EXACT);
}

static void a_peak_is_that_of_a_group_and_not_of_the_sum_of_all(void **state)
{
	struct snapshot *snapshot =
		MAKE({ "web", 10, .cpu = 3e7 }, { "db", 11, .cpu = 5e7 }, { "web", 12, .cpu = 4e7 });
	struct task_settings settings = { .metrics = &no_metrics, .groups.by = GROUP_BY_NAME };
	struct table_columns columns;
	struct peaks peaks = { 0 };

	task_list_all_columns(&columns, *state, &settings);
	peaks_begin(&peaks, &columns.items[table_columns_find(&columns, "cpu_pct")], &settings, 0);
	peaks_add_snapshot(&peaks, snapshot);
	assert_float_equal(peaks.found.items->value, 7, 0.001);
	peaks_free(&peaks);
	snapshot_release(snapshot);
}

static void the_lines_in_sight_are_those_of_a_full_sort(void **state)
{
	struct snapshot *snapshot = MAKE({ "first", .pid = 1 });
	struct task_settings settings = { .metrics = &no_metrics };
	struct task_list all = { 0 };

	for (pid_t pid = 2; pid < 500; pid++)
		add(snapshot, (struct made_up){ "task", pid, .cpu = pid % 29 ? 0 : pid * 37 % 101 });
	task_list_build(&all, snapshot, &settings);
	for (size_t followed = 0; followed < 500 - 20; followed += 19) {
		struct task_list some = { .needed = 40, .followed = all.lines.items[followed].row->task.serial };

		task_list_build(&some, snapshot, &settings);
		assert_int_equal(some.lines.count, all.lines.count);
		assert_memory_equal(some.lines.items, all.lines.items, (followed + 20) * sizeof *all.lines.items);
		task_list_free(&some);
	}
	task_list_free(&all);
	snapshot_release(snapshot);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(groups_are_summed_sorted_filtered_and_opened),
		cmocka_unit_test(an_unknown_part_makes_a_sum_a_lower_bound),
		cmocka_unit_test(a_tree_has_sums_and_survives_loops_and_reused_ids),
		cmocka_unit_test(exited_short_processes_fold_by_name),
		cmocka_unit_test(the_history_sums_a_storm_and_its_groups_stay_the_same),
		cmocka_unit_test(an_idle_group_is_not_summed_again),
		cmocka_unit_test(totals_keep_the_exited_and_the_peak_is_of_the_sum),
		cmocka_unit_test(a_peak_that_lacks_a_member_or_a_part_of_the_run_is_a_lower_bound),
		cmocka_unit_test(times_in_steps_that_miss_the_cpu_time_are_marked_or_unknown),
		cmocka_unit_test(a_peak_is_that_of_a_group_and_not_of_the_sum_of_all),
		cmocka_unit_test(the_lines_in_sight_are_those_of_a_full_sort),
	};

	return cmocka_run_group_tests(tests, set_up, tear_down);
}
