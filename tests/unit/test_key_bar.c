/* Draws every key bar, and clicks on each of its columns. */
#include <stdlib.h>
#include <string.h>

#include "src/base/alloc.h"
#include "ui/screen/footer.h"
#include "ui/screen/keys.h"

#include "tests/unit/unit.h"

enum {
	WIDEST = 300
};

static int key_named(const char *name)
{
	static const struct {
		const char *name;
		int key;
	} named[] = { { "Enter", '\r' },
		      { "Esc", KEY_ESCAPE },
		      { "Tab", '\t' },
		      { "Space", ' ' },
		      { "Right", SPECIAL(KEY_RIGHT) } };

	for (size_t i = 0; i < COUNT_OF(named); i++)
		if (strcmp(named[i].name, name) == 0)
			return named[i].key;
	return name[1] ? SPECIAL(KEY_F((int)strtol(name + 1, NULL, 10))) : name[0];
}

/* An entry is one or two keys in bold, and a label. Two spaces part it from the next. Returns how many there are. */
static int check_bar(const struct screen *screen)
{
	char text[WIDEST + 3] = "";
	int entries = 0;

	erase();
	footer_draw(screen);
	mvinnstr(LINES - 1, 0, text, COLS);
	memcpy(text + strlen(text), "  ", 3);
	for (int x = 0; x < COLS; entries++) {
		for (; x < COLS && text[x] == ' '; x++)
			assert_int_equal(footer_key_at(screen, x), 0);
		if (x == COLS)
			break;
		char name[16] = "";

		memcpy(name, text + x, strcspn(text + x, " "));
		int second = !name[1] && (mvinch(LINES - 1, x + 2) & A_BOLD) ? x + 2 : -1;

		for (int end = (int)(strstr(text + x, "  ") - text); x < end; x++)
			assert_int_equal(footer_key_at(screen, x), x == second ? text[x] : key_named(name));
	}
	return entries;
}

static void a_click_on_an_entry_gives_the_key_that_it_shows(void **state)
{
	struct screen *screen = alloc_zeroed(1, sizeof *screen);
	struct source source = { 0 };
	struct recording_extent extent = { 0 };
	FILE *nothing = fopen("/dev/null", "r+e");
	SCREEN *curses = newterm("xterm", nothing, nothing);

	assert_non_null(curses);
	screen->setup.source = &source;
	strcpy(screen->message, "in place of the explanation");
	for (unsigned variant = 0; variant < 16; variant++) {
		resize_term(24, variant & 1 ? WIDEST : 80);
		source.extent = variant & 2 ? &extent : NULL;
		screen->is_rewound = variant & 4;
		screen->picks_sampled = variant & 8;
		for (screen->view = 0; screen->view < VIEW_COUNT; screen->view++)
			assert_true(check_bar(screen) >= 3);
	}
	endwin();
	delscreen(curses);
	fclose(nothing);
	free(screen);
}

int main(void)
{
	const struct CMUnitTest tests[] = { cmocka_unit_test(a_click_on_an_entry_gives_the_key_that_it_shows) };

	return cmocka_run_group_tests(tests, NULL, NULL);
}
