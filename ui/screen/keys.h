/* One number for any key: a character stands for itself, and curses' function keys lie beyond Unicode. */
#pragma once

#include <stdbool.h>
#include <wctype.h>

#define SPECIAL(curses_key) (0x200000 + (curses_key))
#define CONTROL(letter) ((letter)&0x1f)

enum {
	KEY_ESCAPE = 0x1b,
	KEY_DELETE = 0x7f,
};

static inline bool keys_is_printable(int key)
{
	return key < SPECIAL(0) && iswprint((wint_t)key);
}
