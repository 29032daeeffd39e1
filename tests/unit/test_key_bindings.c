/* Rules that the keys of every view must follow, in the bindings, the help and the key bar. */
#include "tests/unit/screen_scene.h"

/* Calls `check` for every type of view, on each kind of source, in the present and in the past. */
static void for_each_situation(void (*check)(const struct view *view))
{
	start(LIVE, 0);
	for (unsigned variant = 0; variant < 16; variant++) {
		resize_term(24, variant & 1 ? WIDEST : 80);
		setup.source->abilities = variant & 2 ? REPLAY : LIVE;
		screen->timeline.is_rewound = variant & 4;
		for (const struct view_type *const *type = view_types; *type; type++)
			check(&(struct view){ *type, screen, .opener = variant & 8 ? &profile_view : NULL });
	}
}

static void check_bindings(const struct view *view)
{
	int keys[128];
	size_t count = 0;

	for (size_t i = 0; keymap_group_of(view->type, i); i++) {
		for (const struct action *action = keymap_group_of(view->type, i)->actions; action->run; action++) {
			if (!keymap_is_supported(view, action) || (action->applies && !action->applies(view)))
				continue;
			for (const char *name = action->keys; *name; name = key_codes_rest(name), count++) {
				keys[count] = key_codes_parse(name);
				for (size_t other = 0; other < count; other++)
					if (keys[other] == keys[count])
						fail_msg("%s binds a key twice: %s", view->type->name, name);
			}
		}
	}
}

static void no_key_is_bound_twice_in_a_view(void **state)
{
	for_each_situation(check_bindings);
}

static void every_action_has_real_keys_and_help_that_fits_80_columns(void **state)
{
	for (size_t i = 0; keymap_group(i); i++) {
		for (const struct action *action = keymap_group(i)->actions; action->run; action++) {
			assert_in_range(strlen(action->keys), 1, 19);
			assert_in_range(strlen(action->help), 1, 52);
			for (const char *name = action->keys; *name; name = key_codes_rest(name))
				assert_int_not_equal(key_codes_parse(name), 0);
		}
	}
}

static void every_key_that_a_view_offers_is_bound_in_a_live_run(void **state)
{
	char keys[16];

	start(LIVE, 0);
	for (const struct view_type *const *type = view_types; *type; type++) {
		for (const char *entry = (*type)->key_bar; entry; entry = strchr(entry, ',')) {
			entry += strspn(entry, ", ");
			snprintf(keys, sizeof keys, "%.*s", (int)strcspn(entry, ","), entry);
			if (!keymap_find(&(struct view){ *type, .screen = screen }, key_codes_parse(keys)))
				fail_msg("%s offers %s, which does nothing", (*type)->name, keys);
		}
	}
}

/* An entry is one or two keys in bold, and a label. Two spaces part it from the next. */
static void check_key_bar(const struct view *view)
{
	char text[WIDEST + 3] = "";
	int entries = 0;

	erase();
	footer_draw(view);
	mvinnstr(LINES - 1, 0, text, COLS);
	assert_non_null(strstr(text, " quit"));
	memcpy(text + strlen(text), "  ", 3);
	for (int x = 0; x < COLS; entries++) {
		for (; x < COLS && text[x] == ' '; x++)
			assert_int_equal(footer_key_at(view, x), 0);
		if (x == COLS)
			break;
		int key = key_codes_parse(text + x);
		int second = text[x + 1] == ' ' && (mvinch(LINES - 1, x + 2) & A_BOLD) ? x + 2 : -1;

		assert_non_null(keymap_find(view, key));
		for (int end = (int)(strstr(text + x, "  ") - text); x < end; x++)
			assert_int_equal(footer_key_at(view, x), x == second ? text[x] : key);
	}
	assert_true(entries >= 3);
}

static void the_key_bar_offers_only_keys_that_work_and_a_click_gives_the_key_that_it_shows(void **state)
{
	for_each_situation(check_key_bar);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test_teardown(no_key_is_bound_twice_in_a_view, stop),
		cmocka_unit_test(every_action_has_real_keys_and_help_that_fits_80_columns),
		cmocka_unit_test_teardown(every_key_that_a_view_offers_is_bound_in_a_live_run, stop),
		cmocka_unit_test_teardown(
			the_key_bar_offers_only_keys_that_work_and_a_click_gives_the_key_that_it_shows, stop),
	};

	return cmocka_run_group_tests(tests, unit_curses_open, unit_curses_close);
}
