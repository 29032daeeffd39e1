/* The two lines below the body: a message, which covers the view's explanation, and the key bar or a prompt. */
#pragma once

#include "ui/screen/view.h"

enum {
	FOOTER_HEIGHT = 2
};

/* Draw it last: a long message covers the end of the body, and a prompt places the terminal's cursor. */
void footer_draw(const struct view *view);
/* The key that the key bar offers at column `x`, or 0. */
int footer_key_at(const struct view *view, int x);
