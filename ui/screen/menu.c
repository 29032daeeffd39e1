#include "ui/screen/menu.h"

#include <string.h>

#include "src/base/text.h"
#include "ui/screen/prompts.h"

enum {
	ABOVE_LINES = 2, /* The heading and the titles. */
	TALLEST_PANE = 14,
	HEADING_SIZE = 512,
};

/* With the rule above it. */
static int pane_height(const struct screen *screen)
{
	int height = (screen->body.height - ABOVE_LINES) * 7 / 16;

	return height < 2 ? 0 : height < TALLEST_PANE ? height : TALLEST_PANE;
}

size_t menu_height(const struct screen *screen)
{
	int height = screen->body.height - ABOVE_LINES - pane_height(screen);

	return height > 0 ? (size_t)height : 0;
}

void menu_prepare(struct screen *screen)
{
	struct cursor *cursor = state_cursor(screen);
	size_t count = view_of(screen)->menu->count(screen);

	cursor->line = view_step(cursor->line, count, 0, MOVE_LEFT);
	cursor->top = view_scroll(cursor->top, cursor->line, count, (int)menu_height(screen));
}

static void draw_cells(const struct screen *screen, int y, attr_t style, const char *const *cells)
{
	const struct menu *menu = view_of(screen)->menu;
	int x = 1;

	for (size_t i = 0; i < MENU_COLUMNS; i++) {
		int width = i + 1 < MENU_COLUMNS ? menu->widths[i] : COLS - x;

		if (i < 2 && COLS > 80)
			width += (COLS - 80) * width / 80;
		if (cells[i])
			canvas_put_until(&screen->canvas, y, x, x + width, style, cells[i]);
		if (cells[i] && width > 0 && text_width(cells[i]) > width)
			canvas_put(&screen->canvas, y, x + width - 1, style, screen->canvas.unicode ? "…" : "+");
		x += width + (width > 0);
	}
}

static void draw_pane(struct screen *screen, int top)
{
	struct vector paragraphs = { 0 };
	struct vector lines = { 0 };
	int bottom = screen->body.top + screen->body.height;

	view_of(screen)->menu->pane(screen, &paragraphs);
	VECTOR_EACH (const char, paragraph, &paragraphs)
		canvas_wrap(paragraph, COLS - 2, 2, &lines);
	for (int x = 1; x < COLS - 1; x++)
		canvas_put(&screen->canvas, top, x, A_DIM, screen->canvas.unicode ? "─" : "-");
	/* The footer has nothing to explain in these views, so its line is free too. */
	VECTOR_EACH (const char, line, &lines)
		if (++top <= bottom)
			canvas_put(&screen->canvas, top, 1, A_NORMAL, line);
	vector_free_items(&lines);
	vector_free_items(&paragraphs);
}

void menu_draw(struct screen *screen)
{
	const struct menu *menu = view_of(screen)->menu;
	const struct cursor *cursor = state_cursor(screen);
	size_t count = menu->count(screen);
	char left[HEADING_SIZE] = "";
	char right[HEADING_SIZE] = "";
	int y = screen->body.top;

	menu->heading(screen, left, right, HEADING_SIZE);
	int hidden = text_width(left) + 2 - COLS;

	if (canvas_put(&screen->canvas, y, 1, A_BOLD, left + (hidden > 0 ? text_fit(left, hidden) : 0)) +
	            text_width(right) <
	    COLS - 2)
		canvas_put_right(&screen->canvas, y, COLS - 1, A_NORMAL, right);
	draw_cells(screen, ++y, A_BOLD, menu->titles);
	for (size_t i = cursor->top; i < count && i < cursor->top + menu_height(screen); i++) {
		struct menu_line line = { 0 };

		menu->line(screen, i, &line);
		if (i == cursor->line)
			canvas_fill(y + 1, A_REVERSE);
		draw_cells(screen, ++y, i == cursor->line ? A_REVERSE : line.is_dim ? A_DIM : A_NORMAL, line.cells);
	}
	if (pane_height(screen))
		draw_pane(screen, screen->body.top + ABOVE_LINES + (int)menu_height(screen));
}

void menu_move(struct screen *screen, enum motion motion)
{
	struct cursor *cursor = state_cursor(screen);

	cursor->line = view_step(cursor->line, view_of(screen)->menu->count(screen), (int)menu_height(screen), motion);
}

bool menu_click(struct screen *screen, int y, int x)
{
	struct cursor *cursor = state_cursor(screen);
	int row = y - screen->body.top - ABOVE_LINES;
	size_t line = cursor->top + (size_t)row;

	if (row < 0 || (size_t)row >= menu_height(screen) || line >= view_of(screen)->menu->count(screen))
		return false;
	bool again = line == cursor->line;

	cursor->line = line;
	return again;
}

bool menu_type(struct screen *screen, int key)
{
	struct cursor *cursor = state_cursor(screen);
	bool edited = prompts_edit_text(screen, cursor->filter, sizeof cursor->filter, key);

	if (edited)
		cursor->line = 0;
	return edited;
}

void menu_describe_search(struct screen *screen, const char *what, char *text, size_t size)
{
	text_append(text, size, "%s: %s_", what, state_cursor(screen)->filter);
}
