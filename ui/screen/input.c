#include "ui/screen/input.h"

#include "ui/screen/actions.h"
#include "ui/screen/footer.h"
#include "ui/screen/header.h"
#include "ui/screen/keys.h"
#include "ui/screen/prompts.h"
#include "ui/screen/summit.h"
#include "ui/screen/view.h"

enum {
	WHEEL_LINES = 3
};

static void handle_key(struct screen *screen, int key)
{
	if (key != '^')
		summit_forget(screen);
	*screen->message = '\0';
	bool moves_among_matches = screen->prompt.live && (key == SPECIAL(KEY_UP) || key == SPECIAL(KEY_DOWN));

	if (!screen->prompt.answer && view_of(screen)->type && view_of(screen)->type(screen, key))
		return;
	if (!screen->prompt.answer || (!prompts_edit(screen, key) && moves_among_matches))
		actions_dispatch(screen, key);
}

static void handle_mouse(struct screen *screen)
{
	const mmask_t wheel = BUTTON4_PRESSED | BUTTON5_PRESSED;
	const struct view *view = view_of(screen);
	MEVENT event;

	if (getmouse(&event) != OK || screen->prompt.answer || !(event.bstate & (BUTTON1_PRESSED | wheel)))
		return;
	if (!(event.bstate & wheel) && event.y == LINES - 1) {
		int key = footer_key_at(screen, event.x);

		if (key)
			handle_key(screen, key);
		return;
	}
	summit_forget(screen);
	if (event.bstate & wheel) {
		for (int i = 0; i < WHEEL_LINES; i++) {
			view->move(screen, event.bstate & BUTTON4_PRESSED ? MOVE_UP : MOVE_DOWN);
			view->prepare(screen);
		}
	} else if (event.y < screen->body.top) {
		header_click(screen, event.y, event.x);
	} else if (event.y < screen->body.top + screen->body.height && view->click &&
	           view->click(screen, event.y, event.x)) {
		actions_dispatch(screen, '\r');
	}
}

void input_read(struct screen *screen)
{
	wint_t key = 0;

	for (int kind; !screen->wants_to_quit && (kind = get_wch(&key)) != ERR;) {
		if (kind == KEY_CODE_YES && key == KEY_MOUSE)
			handle_mouse(screen);
		else
			handle_key(screen, kind == KEY_CODE_YES ? SPECIAL((int)key) : (int)key);
		view_of(screen)->prepare(screen);
	}
}
