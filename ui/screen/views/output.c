/* What the started command has written to its terminal. The view follows the end until the user scrolls up. */
#include "src/base/text.h"
#include "src/base/u64.h"
#include "ui/screen/views/views.h"

enum {
	TEXT_STEP = 16
};

static bool has_command(const struct screen *screen)
{
	return screen->setup->command != 0;
}

static void describe_tab(const struct screen *screen, char *title, size_t size)
{
	size_t written = screen->output.dropped + scrollback_length(&screen->output);
	char lines[NUMBER_SIZE];

	number_format(lines, (double)written, UNIT_COUNT);
	if (written)
		text_append(title, size, " (%s)", lines);
}

static size_t last_top(const struct screen *screen)
{
	return cursor_last_top(scrollback_length(&screen->output), screen->body.height);
}

/* The cursor's `line` counts from the first line ever written, so that the text stays put as old lines are dropped. */
static void prepare(struct view *view)
{
	struct cursor *cursor = &view->cursor;

	cursor->top = delta_u64(view->screen->output.dropped, cursor->line);
	if (!cursor->is_pinned || cursor->top > last_top(view->screen))
		cursor->top = last_top(view->screen);
}

static void draw(struct view *view)
{
	const struct screen *screen = view->screen;
	size_t count = scrollback_length(&screen->output);

	if (count == 0)
		canvas_put(&screen->canvas, screen->body.top, 1, A_DIM,
		           "The command has written nothing to the terminal.");
	for (int i = 0; i < screen->body.height && view->cursor.top + (size_t)i < count; i++) {
		const char *text = scrollback_line(&screen->output, view->cursor.top + (size_t)i);

		canvas_put(&screen->canvas, screen->body.top + i, 0, A_NORMAL,
		           text + text_fit(text, view->cursor.text_offset));
	}
}

static void move_window(struct view *view, enum motion motion)
{
	struct cursor *cursor = &view->cursor;
	size_t top = cursor_step(cursor->top, last_top(view->screen) + 1, view->screen->body.height, motion);

	if (motion == MOVE_LEFT && cursor->text_offset > 0)
		cursor->text_offset -= TEXT_STEP;
	else if (motion == MOVE_RIGHT && cursor->text_offset + COLS < SCROLLBACK_LINE_SIZE)
		cursor->text_offset += TEXT_STEP;
	cursor->line = top + view->screen->output.dropped;
	cursor->is_pinned = top < last_top(view->screen);
}

const struct view_type output_view = {
	.name = "output",
	.tab = "Output",
	.size = sizeof(struct view),
	.key_bar = "Esc, Tab",
	.is_available = has_command,
	.describe_tab = describe_tab,
	.prepare = prepare,
	.draw = draw,
	.move = move_window,
};
