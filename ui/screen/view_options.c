/* The unit masks and modifiers of the event that is selected in the catalog. */
#include <string.h>

#include "src/base/alloc.h"
#include "src/base/text.h"
#include "ui/screen/keys.h"
#include "ui/screen/menu.h"
#include "ui/screen/prompts.h"

static void add_event(struct screen *screen)
{
	events_view.choose(screen);
}

static size_t count_options(struct screen *screen)
{
	return screen->browser.option_count;
}

static void option_line(struct screen *screen, size_t index, struct menu_line *line)
{
	const struct event_option *option = &screen->browser.options[index];
	const char *value = screen->browser.values[index];
	const char *umask = option->is_default ? "default mask" : "unit mask";

	*line = (struct menu_line){ { line->text, option->kind == EVENT_OPTION_UMASK ? umask : "modifier", NULL,
		                      option->description },
		                    .is_dim = false };
	text_append(line->text, sizeof line->text, "[%c] %s%s%s", *value ? 'x' : ' ', option->name,
	            option->kind == EVENT_OPTION_NUMBER ? "=" : "", option->kind == EVENT_OPTION_NUMBER ? value : "");
}

static void options_heading(struct screen *screen, char *left, char *right, size_t size)
{
	const struct catalog_row *row = screen->browser.configured;
	bool is_number = screen->browser.options[state_cursor(screen)->line].kind == EVENT_OPTION_NUMBER;

	text_append(left, size, "%.*s", row->base_length, row->name);
	text_append(right, size, "%s", is_number ? "type its number" : "Space ticks");
}

static void options_pane(struct screen *screen, struct vector *paragraphs)
{
	event_browser_describe(&screen->browser, paragraphs);
	vector_push(paragraphs, alloc_string(screen->browser.options[state_cursor(screen)->line].description));
}

static void move_among_options(struct screen *screen, enum motion motion)
{
	if (motion == MOVE_LEFT)
		state_show(screen, VIEW_EVENTS);
	else
		menu_move(screen, motion);
}

static bool set_option(struct screen *screen, int key)
{
	size_t line = state_cursor(screen)->line;
	char *value = screen->browser.values[line];

	if (key == ' ') {
		strcpy(value, *value ? "" : "1");
		return true;
	}
	bool is_digit = key >= '0' && key <= '9';

	return screen->browser.options[line].kind == EVENT_OPTION_NUMBER && (is_digit || !keys_is_printable(key)) &&
	       prompts_edit_text(screen, value, EVENT_BROWSER_VALUE_SIZE, key);
}

static bool click_option(struct screen *screen, int y, int x)
{
	if (menu_click(screen, y, x))
		set_option(screen, ' ');
	return false;
}

static const struct menu options_menu = {
	{ "OPTION", "KIND", NULL, "DESCRIPTION" },
	{ 32, 12, 0 },
	count_options,
	option_line,
	options_heading,
	options_pane,
};

const struct view options_view = { menu_prepare,  menu_draw,  move_among_options, click_option,
	                           &options_menu, set_option, add_event,          .work = NULL };
