#include "ui/screen/view_common/menu.h"

#include "src/base/text.h"
#include "ui/screen/widgets/table_widget.h"

enum {
	ABOVE_LINES = 2, /* The search line and the titles. */
	TALLEST_PANE = 14,
};

/* Includes the rule above the pane. */
static int pane_height(struct area body)
{
	int height = (body.height - ABOVE_LINES) * 7 / 16;

	return height < 2 ? 0 : height < TALLEST_PANE ? height : TALLEST_PANE;
}

size_t menu_height(const struct view *view)
{
	int height = view->screen->body.height - ABOVE_LINES - pane_height(view->screen->body);

	return height > 0 ? (size_t)height : 0;
}

static size_t find_match(struct view *view, size_t index, const void **match)
{
	struct vector matches = { 0 };

	view->type->menu->find_matches(view, &matches);
	size_t count = matches.count;

	*match = index < count ? matches.items[index] : NULL;
	vector_free(&matches);
	return count;
}

size_t menu_count_matches(struct view *view)
{
	const void *first = NULL;

	return find_match(view, 0, &first);
}

const void *menu_match(struct view *view, size_t index)
{
	const void *match = NULL;

	find_match(view, index, &match);
	return match;
}

void menu_prepare(struct view *view)
{
	view->cursor.is_pinned = true;
	cursor_scroll(&view->cursor, view->type->menu->count(view), (int)menu_height(view));
}

/* The menu's widths are for 80 screen columns. Beyond that, its first two columns and its last grow in proportion. */
static void lay_out(const struct view *view, struct column_spec specs[MENU_COLUMNS], struct table_widget *widget)
{
	const struct menu *menu = view->type->menu;
	struct table_columns columns;
	int rest = 78;

	for (size_t i = 0; i < MENU_COLUMNS; i++) {
		int width = i + 1 < MENU_COLUMNS ? menu->widths[i] : rest;

		specs[i] = (struct column_spec){ NULL,
			                         menu->titles[i],
			                         .offset = offsetof(struct menu_line, cells) + i * sizeof(char *),
			                         .member_type = MEMBER_STRING,
			                         .unit = UNIT_TEXT,
			                         .width = width,
			                         .stretch = i == 2 ? 0 : width };
		rest -= width + (width > 0);
	}
	table_columns_make(&columns, &(struct table){ specs, .count = MENU_COLUMNS },
	                   (struct table_options){ .audience = AUDIENCE_SCREEN });
	table_widget_init(widget, &view->screen->canvas, &columns, NULL);
	table_widget_arrange(widget, COLS);
}

/* A long text moves the rule up from `y`, over the rows below the selected one. */
static void draw_pane(struct view *view, int y)
{
	const struct canvas *canvas = &view->screen->canvas;
	struct vector paragraphs = { 0 };
	struct vector lines = { 0 };

	view->type->menu->pane(view, &paragraphs);
	VECTOR_EACH (const char, paragraph, &paragraphs)
		canvas_wrap(paragraph, COLS - 2, 2, &lines);
	int selected_y = view->screen->body.top + ABOVE_LINES + (int)(view->cursor.line - view->cursor.top);

	while (y + 1 + (int)lines.count > LINES - 1 && y > selected_y + 1)
		y--;
	canvas_fill(y, A_NORMAL);
	for (int x = 1; x < COLS - 1; x++)
		canvas_put(canvas, y, x, A_DIM, canvas->unicode ? "─" : "-");
	canvas_overlay(canvas, (struct area){ y + 1, LINES - 2 - y }, A_NORMAL, &lines);
	vector_free_items(&lines);
	vector_free_items(&paragraphs);
}

void menu_draw(struct view *view)
{
	const struct canvas *canvas = &view->screen->canvas;
	const struct menu *menu = view->type->menu;
	size_t count = menu->count(view);
	char left[HEADING_SIZE] = "";
	char right[HEADING_SIZE] = "";
	struct column_spec specs[MENU_COLUMNS];
	struct table_widget widget;
	int y = view->screen->body.top;

	menu->caption(view, left, right, HEADING_SIZE);
	int hidden = text_width(left) + 2 - COLS;
	int x = canvas_put(canvas, y, 1, A_BOLD, left + (hidden > 0 ? text_fit(left, hidden) : 0));

	if (x + text_width(right) < COLS - 2)
		canvas_put_right(canvas, y, COLS - 1, A_NORMAL, right);
	lay_out(view, specs, &widget);
	table_widget_draw_titles(&widget, ++y);
	for (size_t i = view->cursor.top; i < count && i < view->cursor.top + menu_height(view); i++) {
		struct menu_line line = { 0 };

		menu->line(view, i, &line);
		table_widget_draw_row(&widget, ++y, &line,
		                      i == view->cursor.line ? A_REVERSE
		                      : line.is_dim          ? A_DIM
		                                             : A_NORMAL);
	}
	if (pane_height(view->screen->body))
		draw_pane(view, view->screen->body.top + ABOVE_LINES + (int)menu_height(view));
}

void menu_move(struct view *view, enum motion motion)
{
	cursor_move(&view->cursor, view->type->menu->count(view), (int)menu_height(view), motion);
}

bool menu_click(struct view *view, int y, int x)
{
	int row = y - view->screen->body.top - ABOVE_LINES;

	return row < (int)menu_height(view) && cursor_click(&view->cursor, view->type->menu->count(view), row);
}

bool menu_take_text(struct view *view, int key)
{
	bool is_edit = prompt_edit_text(view->filter, sizeof view->filter, key, &view->screen->messages);

	if (is_edit)
		view->cursor.line = 0;
	return is_edit;
}
