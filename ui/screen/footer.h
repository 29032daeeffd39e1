/* The two lines below the body. One has a message or else the view's explanation, the other the key bar or a prompt. */
#pragma once

#include "ui/screen/view.h"

enum {
	FOOTER_HEIGHT = 2
};

/* Call after all other drawing: a long message covers the end of the body, and a prompt places the cursor. */
void footer_draw(const struct view *view);
/* The key that the key bar offers at column `x`, or 0. */
int footer_key_at(const struct view *view, int x);
