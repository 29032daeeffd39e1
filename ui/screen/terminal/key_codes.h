/* Key codes and their names. A character is its own code, and the codes of curses' special keys lie beyond Unicode. */
#pragma once

#include <stdbool.h>

#define SPECIAL(curses_key) (0x200000 + (curses_key))
#define CONTROL(letter) ((letter)&0x1f)

enum {
	KEY_RETURN = '\r',
	KEY_ESCAPE = 0x1b,
	KEY_DELETE = 0x7f,
};

/* Reads one key without blocking; false if none is waiting. A mouse event comes as SPECIAL(KEY_MOUSE). */
bool key_codes_read(int *key);
bool key_codes_is_printable(int key);

/* The code of the first name in a list such as "Enter i", "F9" or "Ctrl-L". 0 if no key has that name. */
int key_codes_parse(const char *names);
/* A list of key names, as key_codes_parse() takes it, without its first name. */
const char *key_codes_rest(const char *names);
