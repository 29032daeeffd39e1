#include "ui/screen/tab_line.h"

#include <string.h>

#include "src/base/text.h"
#include "ui/screen/screen_state.h"

enum {
	PATH_GAP = 3,
	COUNTED_SIZE = 2 * NUMBER_SIZE,
};

/* Empty if the heading has no threads. */
static void describe_counted(const struct heading *heading, bool is_short, char text[COUNTED_SIZE])
{
	*text = '\0';
	if (heading->threads)
		text_append(text, COUNTED_SIZE, is_short ? "%u/%u counted" : "%u of %u threads counted",
		            heading->threads_counted, heading->threads);
	if (heading->threads && heading->threads_spared)
		text_append(text, COUNTED_SIZE, ", %u spared", heading->threads_spared);
}

/* The room to keep for the count of threads. While all are counted, it gives way to everything else. */
static int room_for_counted(const struct heading *heading)
{
	char text[COUNTED_SIZE];

	describe_counted(heading, true, text);
	return heading->threads_counted < heading->threads ? text_width(text) + 3 : 0;
}

/* Draws to the right of `x`, if there is room. */
static void draw_counted(const struct canvas *canvas, const struct heading *heading, int y, int x)
{
	char text[COUNTED_SIZE];

	describe_counted(heading, false, text);
	if (x + text_width(text) >= COLS - 2)
		describe_counted(heading, true, text);
	if (x + text_width(text) < COLS - 2)
		canvas_put_right(canvas, y, COLS - 1, room_for_counted(heading) ? A_NORMAL : A_DIM, text);
}

static void tab_title(struct view *top, char title[NUMBER_SIZE])
{
	const struct view_type *type = view_stack_root(top)->type;

	snprintf(title, NUMBER_SIZE, "%s%s", type->tab, type->is_on && type->is_on(top->screen) ? " (on)" : "");
	if (type->describe_tab)
		type->describe_tab(top->screen, title, NUMBER_SIZE);
}

/* The columns that the tabs leave. */
static int room_for_path(const struct screen *screen, const char *separator)
{
	char title[NUMBER_SIZE];
	int room = COLS - 1 - PATH_GAP + text_width(separator);

	VECTOR_EACH (struct view, top, &screen->views.tabs) {
		tab_title(top, title);
		room -= text_width(title) + text_width(separator);
	}
	return room;
}

/*
 * Where room is short the first steps of the path go, because the last one says what is shown. The target's name also
 * gives way to a filter or a grouping, which follows it after two spaces.
 */
static const char *shorten_path(const char *path, int room)
{
	const char *rest = path;

	for (const char *next; text_width(rest) > room && (next = strstr(rest, HEADING_STEP));)
		rest = next + 1;
	return rest == path && text_width(path) > room && strstr(path, "  ") ? strstr(path, "  ") + 2 : rest;
}

/* No tab ever gives way. They move closer together if the path or the count of threads needs that. */
static const char *choose_separator(const struct screen *screen, const struct heading *heading)
{
	int room = room_for_path(screen, " | ") - room_for_counted(heading);

	return text_width(shorten_path(heading->path, room)) <= room ? " | " : "|";
}

void tab_line_draw(const struct screen *screen, const struct heading *heading, int y)
{
	const struct canvas *canvas = &screen->canvas;
	const char *separator = choose_separator(screen, heading);
	char title[NUMBER_SIZE];
	int x = 1;

	VECTOR_EACH (struct view, top, &screen->views.tabs) {
		tab_title(top, title);
		x = canvas_put(canvas, y, x, A_DIM, top_index ? separator : "");
		x = canvas_put(canvas, y, x, top_index == screen->views.current ? A_BOLD | A_UNDERLINE : A_NORMAL,
		               title);
	}
	x += PATH_GAP;
	const char *path = shorten_path(heading->path, COLS - x - room_for_counted(heading));

	canvas_put_cut(canvas, y, x, COLS, A_NORMAL, path);
	draw_counted(canvas, heading, y, x + text_width(path));
}

void tab_line_click(struct screen *screen, const struct heading *heading, int x)
{
	const char *separator = choose_separator(screen, heading);
	char title[NUMBER_SIZE];

	for (size_t i = 0; x >= 0 && i < screen->views.tabs.count; i++) {
		tab_title(screen->views.tabs.items[i], title);
		x -= text_width(title) + text_width(separator);
		if (x < 0)
			view_stack_show_position(&screen->views, i);
	}
}
