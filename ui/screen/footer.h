/* The two lines below the body: an explanation or a message, and the key bar or a prompt. */
#pragma once

#include "ui/screen/state.h"

enum {
	FOOTER_HEIGHT = 2
};

/* Draw it last: a long message covers the end of the body, and a prompt places the cursor. */
void footer_draw(const struct screen *screen);
/* The key that the key bar offers at column `x`, or 0. */
int footer_key_at(const struct screen *screen, int x);
