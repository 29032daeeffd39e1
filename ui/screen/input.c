#include "ui/screen/input.h"

#include "ui/screen/footer.h"
#include "ui/screen/header.h"
#include "ui/screen/strip_lines.h"
#include "ui/screen/terminal/key_codes.h"

enum {
	WHEEL_LINES = 3
};

void input_take_key(struct screen *screen, int key)
{
	struct view *view = view_stack_top(&screen->views);

	if (key != '^')
		peak_search_end(&screen->peak_search);
	*screen->messages.text = '\0';
	if (screen->prompt.answer) {
		bool moves_among_matches =
			screen->prompt.kind == PROMPT_FILTER && (key == SPECIAL(KEY_UP) || key == SPECIAL(KEY_DOWN));

		if (moves_among_matches)
			keymap_dispatch(view, key);
		else
			prompt_take_key(&screen->prompt, key, view, &screen->messages);
	} else if (!view->type->take_text || !view->type->take_text(view, key)) {
		keymap_dispatch(view, key);
	}
}

static void take_mouse_event(struct screen *screen)
{
	const mmask_t wheel = BUTTON4_PRESSED | BUTTON5_PRESSED;
	struct view *view = view_stack_top(&screen->views);
	MEVENT event;

	if (getmouse(&event) != OK || screen->prompt.answer || !(event.bstate & (BUTTON1_PRESSED | wheel)))
		return;
	if (!(event.bstate & wheel) && event.y == LINES - 1) {
		if (footer_key_at(view, event.x))
			input_take_key(screen, footer_key_at(view, event.x));
		return;
	}
	peak_search_end(&screen->peak_search);
	if ((event.bstate & wheel) && header_is_on_strip(screen, event.y)) {
		strip_lines_move(screen, event.bstate & BUTTON4_PRESSED ? -1 : 1);
	} else if (event.bstate & wheel) {
		for (int i = 0; i < WHEEL_LINES; i++) {
			view->type->move(view, event.bstate & BUTTON4_PRESSED ? MOVE_UP : MOVE_DOWN);
			view->type->prepare(view);
		}
	} else if (event.y < screen->body.top) {
		header_click(screen, event.y, event.x);
	} else if (event.y < screen->body.top + screen->body.height && view->type->click &&
	           view->type->click(view, event.y, event.x)) {
		keymap_dispatch(view, KEY_RETURN);
	}
}

void input_read(struct screen *screen)
{
	screen_state_prepare(screen); /* The view's background work may have changed its rows since they were drawn. */
	for (int key; !screen->wants_to_quit && key_codes_read(&key); screen_state_prepare(screen)) {
		if (key == SPECIAL(KEY_MOUSE))
			take_mouse_event(screen);
		else
			input_take_key(screen, key);
	}
}
