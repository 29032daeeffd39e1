/* The columns of a machine with a full PMU, which neither the usual test machine nor the guest has. */
#include "tests/unit/unit.h"
#include "ui/screen/widgets/column_layout.h"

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

static void lay_out(struct column_layout *layout, int screen_width, const char *selected)
{
	struct columns columns;
	size_t first = 0;

	columns_make(&columns, &events, &(struct vector){ (void *[]){ (void *)&ipc }, 1, 1 }, IN_PROCESSES);
	layout->count = columns.count;
	for (size_t i = 0; i < columns.count; i++) {
		int width = column_width(&columns.items[i], MODE_RATE);

		layout->items[i] = (struct placed_column){ columns.items[i], width, width,
			                                   .is_sorted = (int)i == columns_find(&columns, "cpu") };
	}
	column_layout_arrange(layout, screen_width);
	column_layout_place(layout, screen_width, (size_t)column_layout_find(layout, selected), &first);
}

static bool is_visible(const struct column_layout *layout, const char *name)
{
	return layout->items[column_layout_find(layout, name)].x >= 0;
}

static void hardware_defaults_fit_80_columns(void **state)
{
	static const char *const names[] = { "pid",    "name",         "cpu_pct",       "wait_pct",    "ipc",
		                             "cycles", "cache-misses", "branch-misses", "page-faults", NULL };
	struct column_layout layout;

	lay_out(&layout, 80, "cpu_pct");
	for (const char *const *name = names; *name; name++)
		assert_true(is_visible(&layout, *name));
	assert_true(layout.more_right);
}

static void every_column_can_be_reached_and_none_overlap(void **state)
{
	struct column_layout all;
	struct column_layout layout;

	lay_out(&all, 200, "pid");
	assert_false(all.more_right);
	for (int width = 40; width <= 200; width++) {
		for (size_t i = 0; i < all.count; i++) {
			const char *name = column_name(&all.items[i].column);
			int end = 0;

			lay_out(&layout, width, name);
			assert_true(is_visible(&layout, name) && is_visible(&layout, "name"));
			for (const struct placed_column *item = layout.items; item < layout.items + layout.count;
			     item++) {
				assert_true(item->x < 0 || item->x > end);
				end = item->x < 0 ? end : item->x + item->width;
			}
			assert_true(end <= width);
		}
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(hardware_defaults_fit_80_columns),
		cmocka_unit_test(every_column_can_be_reached_and_none_overlap),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
