/* The unit masks and modifiers of the event that is selected in the catalog, for the user to tick. */
#include <string.h>

#include "src/base/text.h"
#include "ui/screen/state/event_browser.h"
#include "ui/screen/terminal/key_codes.h"
#include "ui/screen/view_common/menu.h"

static const struct event_option *selected_option(struct view *view)
{
	return &events_browser(view)->options[view->cursor.line];
}

static size_t count_options(struct view *view)
{
	return events_browser(view)->option_count;
}

static void option_line(struct view *view, size_t index, struct menu_line *line)
{
	const struct event_option *option = &events_browser(view)->options[index];
	const char *value = events_browser(view)->values[index];
	const char *kind = option->kind != EVENT_OPTION_UMASK ? "modifier"
	                   : option->is_default               ? "default mask"
	                                                      : "unit mask";
	bool is_number = option->kind == EVENT_OPTION_NUMBER;

	*line = (struct menu_line){ .cells = { line->text, kind, NULL, option->description } };
	text_append(line->text, sizeof line->text, "[%c] %s%s%s", *value ? 'x' : ' ', option->name,
	            is_number ? "=" : "", is_number ? value : "");
}

static void caption(struct view *view, char *left, char *right, size_t size)
{
	const struct catalog_row *row = events_browser(view)->configured;

	text_append(left, size, "%.*s", row->base_length, row->name);
	text_append(right, size, "%s",
	            selected_option(view)->kind == EVENT_OPTION_NUMBER ? "type its number" : "Space ticks");
}

static void pane(struct view *view, struct vector *paragraphs)
{
	event_browser_describe(events_browser(view), paragraphs);
	vector_push(paragraphs, alloc_string(selected_option(view)->description));
}

static bool take_number(struct view *view, int key)
{
	bool is_digit = key >= '0' && key <= '9';

	return selected_option(view)->kind == EVENT_OPTION_NUMBER && (is_digit || !key_codes_is_printable(key)) &&
	       prompt_edit_text(events_browser(view)->values[view->cursor.line], EVENT_BROWSER_VALUE_SIZE, key,
	                        &view->screen->messages);
}

static void tick(struct view *view, int key)
{
	char *value = events_browser(view)->values[view->cursor.line];

	stpcpy(value, *value ? "" : "1");
}

static bool click(struct view *view, int y, int x)
{
	if (menu_click(view, y, x))
		tick(view, ' ');
	return false;
}

static void leave(struct view *view, int key)
{
	view_stack_pop(&view->screen->views);
}

static const struct action actions[] = {
	{ "tick", "Space", SOURCE_CAN_COUNT, "tick the unit mask or the modifier", .run = tick },
	{ "events", "Left h", SOURCE_CAN_COUNT, "return to the search", .run = leave },
	{ .run = NULL },
};

static const struct key_group keys = { "Among an event's unit masks and modifiers", "events", .actions = actions };

static const struct menu menu = {
	{ "OPTION", "KIND", NULL, "DESCRIPTION" }, { 32, 12, 0 }, count_options, option_line, caption, pane, NULL
};

const struct view_type event_options_view = {
	.name = "event options",
	.size = sizeof(struct view),
	MENU_OPERATIONS(menu),
	.keys = { &event_choice_keys, &keys },
	.key_bar = "Enter, Esc, F2, Space",
	.prepare = menu_prepare,
	.click = click,
	.take_text = take_number,
};
