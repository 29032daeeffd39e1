/* The stack of views and the cursor, with views that only count how many of them are open. */
#include "src/base/alloc.h"
#include "ui/screen/view_stack.h"

#include "tests/unit/unit.h"

static int open_views;
static const struct view *stale_view;

static void count_open(struct view *view)
{
	open_views++;
}

static void count_close(struct view *view)
{
	open_views--;
}

static bool is_fresh(struct view *view)
{
	return view != stale_view;
}

static bool never(const struct screen *screen)
{
	return false;
}

#define COUNTED .size = sizeof(struct view), .open = count_open, .close = count_close, .sync = is_fresh

static const struct view_type first = { .tab = "First", .shows_measurements = true, COUNTED };
static const struct view_type second = { .tab = "Second", .shows_measurements = true, COUNTED };
static const struct view_type absent = { .tab = "Absent", .is_available = never, COUNTED };
static const struct view_type text = { .tab = "Text", COUNTED };
static const struct view_type inner = { .shows_measurements = true, COUNTED };
static const struct view_type chooser = { .menu = (const struct menu *)&first, COUNTED };

static int open_stack(void **state)
{
	static const struct view_type *const types[] = { &first, &inner, &absent, &second, &chooser, &text, NULL };
	static struct view_stack stack;

	view_stack_init(&stack, NULL, types);
	stale_view = NULL;
	*state = &stack;
	return 0;
}

/* Fails the test unless each view has been closed exactly once. */
static int close_stack(void **state)
{
	view_stack_free(*state);
	return open_views;
}

static void only_available_types_with_a_title_get_a_tab(void **state)
{
	struct view_stack *stack = *state;

	assert_int_equal(stack->tabs.count, 3);
	assert_ptr_equal(view_stack_top(stack)->type, &first);
	assert_ptr_equal(((struct view *)stack->tabs.items[1])->type, &second);
}

static void popping_returns_to_the_view_below_as_it_was_left(void **state)
{
	view_stack_push(*state, &inner)->cursor.line = 7;
	assert_int_equal(view_stack_push(*state, &inner)->cursor.line, 0);
	view_stack_pop(*state);
	assert_int_equal(view_stack_top(*state)->cursor.line, 7);
	view_stack_pop(*state);
	view_stack_pop(*state);
	assert_ptr_equal(view_stack_top(*state)->type, &first);
	assert_int_equal(open_views, 3);
}

static void popping_the_first_view_of_a_tab_shows_its_opener(void **state)
{
	view_stack_show_tab(*state, &text)->opener = &second;
	view_stack_pop(*state);
	assert_ptr_equal(view_stack_top(*state)->type, &second);
	view_stack_pop(*state);
	assert_ptr_equal(view_stack_top(*state)->type, &first);
}

static void a_tab_keeps_its_views_but_not_its_menus(void **state)
{
	struct view *kept = view_stack_push(*state, &inner);

	view_stack_push(*state, &chooser);
	view_stack_show_tab(*state, &second);
	assert_ptr_equal(view_stack_show_tab(*state, NULL), kept);
	assert_int_equal(open_views, 4);
}

static void reopening_a_tab_forgets_all_of_it(void **state)
{
	view_stack_show_tab(*state, &second)->cursor.line = 7;
	view_stack_push(*state, &inner);
	view_stack_show_tab(*state, &first);
	struct view *view = view_stack_reopen_tab(*state, &second);

	assert_ptr_equal(view->type, &second);
	assert_null(view->below);
	assert_int_equal(view->cursor.line, 0);
}

static void pushing_on_the_root_does_not_deepen_the_stack(void **state)
{
	for (int i = 0; i < 3; i++)
		assert_ptr_equal(view_stack_push_on_root(*state, &inner)->below->type, &first);
	assert_int_equal(open_views, 4);
}

static void a_stale_view_closes_with_those_above_it_even_in_a_hidden_tab(void **state)
{
	struct view *kept = view_stack_push(*state, &inner);

	stale_view = view_stack_push(*state, &inner);
	view_stack_push(*state, &inner);
	view_stack_show_tab(*state, &second);
	view_stack_sync(*state);
	assert_ptr_equal(view_stack_top(*state)->type, &second);
	assert_ptr_equal(view_stack_show_tab(*state, &first), kept);
}

static void home_is_the_last_tab_with_measurements(void **state)
{
	struct view_stack *stack = *state;

	view_stack_show_tab(stack, &second);
	view_stack_show_tab(stack, &text);
	assert_int_equal(stack->home, 1);
}

static uint64_t letter_at(const void *letters, size_t line)
{
	return (uint64_t)((const char *)letters)[line];
}

static void the_cursor_stays_on_top_until_it_is_moved_and_then_follows_its_row(void **state)
{
	struct cursor cursor = { 0 };

	cursor_follow(&cursor, 4, letter_at, "abcd");
	cursor_follow(&cursor, 4, letter_at, "dcba");
	assert_int_equal(cursor.line, 0);
	cursor_move(&cursor, 4, 10, MOVE_DOWN);
	cursor_follow(&cursor, 4, letter_at, "dcba");
	cursor_follow(&cursor, 4, letter_at, "abdc");
	assert_int_equal(cursor.line, 3);
	cursor_follow(&cursor, 0, letter_at, "");
	cursor_follow(&cursor, 3, letter_at, "acb");
	assert_int_equal(cursor.line, 1);
	cursor_follow(&cursor, 2, letter_at, "ab");
	assert_int_equal(cursor.key, 'b');
}

static void the_cursor_scrolls_no_further_than_it_must(void **state)
{
	struct cursor cursor = { 0 };

	cursor_move(&cursor, 100, 10, MOVE_PAGE_DOWN);
	cursor_scroll(&cursor, 100, 10);
	assert_int_equal(cursor.top, 1);
	cursor_move(&cursor, 100, 10, MOVE_END);
	cursor_scroll(&cursor, 100, 10);
	assert_int_equal(cursor.top, 90);
	cursor_scroll(&cursor, 15, 10);
	assert_int_equal(cursor.line, 14);
	assert_int_equal(cursor.top, 5);
	assert_false(cursor_click(&cursor, 15, 2));
	assert_true(cursor_click(&cursor, 15, 2));
	assert_false(cursor_click(&cursor, 15, 10));
	assert_int_equal(cursor.line, 7);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test_setup_teardown(only_available_types_with_a_title_get_a_tab, open_stack, close_stack),
		cmocka_unit_test_setup_teardown(popping_returns_to_the_view_below_as_it_was_left, open_stack,
		                                close_stack),
		cmocka_unit_test_setup_teardown(popping_the_first_view_of_a_tab_shows_its_opener, open_stack,
		                                close_stack),
		cmocka_unit_test_setup_teardown(a_tab_keeps_its_views_but_not_its_menus, open_stack, close_stack),
		cmocka_unit_test_setup_teardown(reopening_a_tab_forgets_all_of_it, open_stack, close_stack),
		cmocka_unit_test_setup_teardown(pushing_on_the_root_does_not_deepen_the_stack, open_stack, close_stack),
		cmocka_unit_test_setup_teardown(a_stale_view_closes_with_those_above_it_even_in_a_hidden_tab,
		                                open_stack, close_stack),
		cmocka_unit_test_setup_teardown(home_is_the_last_tab_with_measurements, open_stack, close_stack),
		cmocka_unit_test(the_cursor_stays_on_top_until_it_is_moved_and_then_follows_its_row),
		cmocka_unit_test(the_cursor_scrolls_no_further_than_it_must),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
