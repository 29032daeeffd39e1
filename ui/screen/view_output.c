/* What the started command has written to its terminal. */
#include "src/base/text.h"
#include "ui/screen/view.h"

enum {
	TEXT_STEP = 16
};

static size_t last_top(const struct screen *screen)
{
	size_t count = scrollback_length(&screen->transcript);

	return view_scroll(count, count ? count - 1 : 0, count, screen->body.height);
}

/* `line` counts from the first line ever written, so the view stays put while old lines are dropped. */
static void prepare(struct screen *screen)
{
	struct cursor *cursor = state_cursor(screen);
	size_t dropped = screen->transcript.dropped;

	cursor->top = cursor->line > dropped ? cursor->line - dropped : 0;
	if (!cursor->pinned || cursor->top > last_top(screen))
		cursor->top = last_top(screen);
}

static void draw(struct screen *screen)
{
	const struct cursor *cursor = state_cursor(screen);
	size_t count = scrollback_length(&screen->transcript);

	if (count == 0)
		canvas_put(&screen->canvas, screen->body.top, 1, A_DIM,
		           "The command has written nothing to the terminal.");
	for (int i = 0; i < screen->body.height && cursor->top + (size_t)i < count; i++) {
		const char *text = scrollback_line(&screen->transcript, cursor->top + (size_t)i);

		canvas_put(&screen->canvas, screen->body.top + i, 0, A_NORMAL,
		           text + text_fit(text, cursor->text_offset));
	}
}

static void move_window(struct screen *screen, enum motion motion)
{
	struct cursor *cursor = state_cursor(screen);
	size_t top = view_step(cursor->top, last_top(screen) + 1, screen->body.height, motion);

	if (motion == MOVE_LEFT && cursor->text_offset > 0)
		cursor->text_offset -= TEXT_STEP;
	else if (motion == MOVE_RIGHT && cursor->text_offset + COLS < SCROLLBACK_LINE_SIZE)
		cursor->text_offset += TEXT_STEP;
	cursor->line = top + screen->transcript.dropped;
	cursor->pinned = top < last_top(screen);
}

const struct view output_view = { .prepare = prepare, .draw = draw, .move = move_window };
