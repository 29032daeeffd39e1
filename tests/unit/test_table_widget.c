/* How the table widget fits columns to the screen, here those of a machine with a full PMU. Nothing is drawn. */
#include "tests/unit/unit.h"
#include "ui/screen/widgets/table_widget.h"
#include "ui/table/profile/profile_columns.h"
#include "ui/table/task_columns.h"

#define OF_SET .role = EVENT_OF_SET, .scope = SCOPE_BOTH

static const struct event_list events = {
	.count = 7,
	.events = {
		{ 1, "task-clock", "CPU", OF_SET, .figure = FIGURE_CPU_NS },
		{ 2, "cycles", "CYCLES", OF_SET, .uses_core_counter = true },
		{ 3, "instructions", "INSTR", OF_SET, .uses_core_counter = true },
		{ 4, "cache-misses", "CMISS", OF_SET, .uses_core_counter = true },
		{ 5, "branch-misses", "BMISS", OF_SET, .uses_core_counter = true },
		{ 6, "page-faults", "FAULTS", OF_SET },
		{ 7, "context-switches", "CSW", OF_SET },
	},
};
static const struct metric ipc = { "ipc", "IPC", .event_ids = { 3, 2 } };

static void lay_out(struct table_widget *widget, const struct event_list *shown, int screen_width, const char *selected)
{
	struct vector metrics = { (void *[]){ (void *)&ipc }, 1, 1 };
	struct table_columns columns;

	table_columns_make(
		&columns, &task_columns,
		(struct table_options){ AUDIENCE_SCREEN, TASKS_PROCESSES, MODE_RATE, shown, .metrics = &metrics });
	table_widget_init(widget, NULL, &columns, "cpu_pct");
	widget->pinned = 2;
	table_widget_arrange(widget, screen_width);
	widget->selected = (size_t)table_widget_find(widget, selected);
	table_widget_scroll(widget, screen_width);
}

static bool is_visible(const struct table_widget *widget, const char *name)
{
	return widget->items[table_widget_find(widget, name)].x >= 0;
}

/* Returns where the last column in sight ends. */
static int assert_no_overlap(const struct table_widget *widget)
{
	int end = 0;

	for (const struct placed_column *item = widget->items; item < widget->items + widget->count; item++) {
		assert_true(item->x < 0 || item->x > end);
		end = item->x < 0 ? end : item->x + item->column.width;
	}
	return end;
}

static void hardware_defaults_fit_80_columns(void **state)
{
	static const char *const names[] = { "pid",    "name",         "cpu_pct",       "wait_pct",    "ipc",
		                             "cycles", "cache-misses", "branch-misses", "page-faults", NULL };
	struct table_widget widget;

	lay_out(&widget, &events, 80, "cpu_pct");
	for (const char *const *name = names; *name; name++)
		assert_true(is_visible(&widget, *name));
	assert_true(widget.more_right);
}

static void an_overview_keeps_memory_and_io_at_80_columns_and_has_command_lines_at_200(void **state)
{
	static const char *const names[] = { "ipc", "rss", "rss-growth", "write-bytes", "MOSTLY IN", NULL };
	struct event_list overview = events;
	struct table_widget widget;

	overview.events[overview.count++] = (struct event){ 8, "rss", "RSS", OF_SET, .figure = FIGURE_RSS };
	overview.events[overview.count++] =
		(struct event){ 9, "read-bytes", "READ", OF_SET, .figure = FIGURE_READ_BYTES };
	overview.events[overview.count++] =
		(struct event){ 10, "write-bytes", "WRITE", OF_SET, .figure = FIGURE_WRITE_BYTES };
	lay_out(&widget, &overview, 80, "cpu_pct");
	for (const char *const *name = names; *name; name++)
		assert_true(is_visible(&widget, *name));
	assert_int_equal(table_widget_find(&widget, "COMMAND"), -1);
	lay_out(&widget, &overview, 200, "cpu_pct");
	assert_true(is_visible(&widget, "COMMAND") && !widget.more_right);
}

static void every_column_can_be_reached_and_none_overlap(void **state)
{
	struct table_widget all;
	struct table_widget widget;

	lay_out(&all, &events, 200, "pid");
	assert_false(all.more_right);
	for (int width = 40; width <= 200; width++) {
		for (size_t i = 0; i < all.count; i++) {
			if (all.items[i].column.spec->is_optional)
				continue;
			lay_out(&widget, &events, width, all.items[i].column.name);
			assert_true(is_visible(&widget, all.items[i].column.name) && is_visible(&widget, "name"));
			assert_true(assert_no_overlap(&widget) <= width);
		}
	}
}

static void a_profile_fills_any_width_and_keeps_its_names(void **state)
{
	static const struct profile profile = { 0 };
	struct profile_context context = { .profile = &profile };
	struct table_columns columns;
	struct table_widget widget;

	profile_columns_make(&columns, PROFILE_HOTSPOTS, AUDIENCE_SCREEN, &context);
	for (int width = 20; width <= 200; width++) {
		table_widget_init(&widget, NULL, &columns, "self_pct");
		table_widget_arrange(&widget, width);
		assert_true(is_visible(&widget, "self_pct") && is_visible(&widget, "name"));
		assert_int_equal(assert_no_overlap(&widget), width - 1);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(hardware_defaults_fit_80_columns),
		cmocka_unit_test(a_profile_fills_any_width_and_keeps_its_names),
		cmocka_unit_test(an_overview_keeps_memory_and_io_at_80_columns_and_has_command_lines_at_200),
		cmocka_unit_test(every_column_can_be_reached_and_none_overlap),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
