#include "ui/screen/view_common/menu.h"

#include "src/base/text.h"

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

static void draw_cells(const struct view *view, int y, attr_t style, const char *const *cells)
{
	int x = 1;

	if (style == A_REVERSE)
		canvas_fill(y, style);
	for (size_t i = 0; i < MENU_COLUMNS; i++) {
		int width = i + 1 < MENU_COLUMNS ? view->type->menu->widths[i] : COLS - x;

		if (i < 2 && COLS > 80)
			width += (COLS - 80) * width / 80;
		if (cells[i])
			canvas_put_cut(&view->screen->canvas, y, x, x + width, style, cells[i]);
		x += width + (width > 0);
	}
}

static void draw_pane(struct view *view, int y)
{
	const struct canvas *canvas = &view->screen->canvas;
	struct vector paragraphs = { 0 };
	struct vector lines = { 0 };

	view->type->menu->pane(view, &paragraphs);
	VECTOR_EACH (const char, paragraph, &paragraphs)
		canvas_wrap(paragraph, COLS - 2, 2, &lines);
	for (int x = 1; x < COLS - 1; x++)
		canvas_put(canvas, y, x, A_DIM, canvas->unicode ? "─" : "-");
	VECTOR_EACH (const char, line, &lines)
		if (++y < LINES - 1)
			canvas_put(canvas, y, 1, A_NORMAL, line);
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
	int y = view->screen->body.top;

	menu->caption(view, left, right, HEADING_SIZE);
	int hidden = text_width(left) + 2 - COLS;
	int x = canvas_put(canvas, y, 1, A_BOLD, left + (hidden > 0 ? text_fit(left, hidden) : 0));

	if (x + text_width(right) < COLS - 2)
		canvas_put_right(canvas, y, COLS - 1, A_NORMAL, right);
	draw_cells(view, ++y, A_BOLD, menu->titles);
	for (size_t i = view->cursor.top; i < count && i < view->cursor.top + menu_height(view); i++) {
		struct menu_line line = { 0 };

		menu->line(view, i, &line);
		draw_cells(view, ++y, i == view->cursor.line ? A_REVERSE : line.is_dim ? A_DIM : A_NORMAL, line.cells);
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
