/* Drawing text. Whatever it is given stays inside its bounds and reaches the terminal as plain characters. */
#pragma once

#define NCURSES_WIDECHAR 1
#define NCURSES_NOMACROS 1
#include <curses.h>

#include "src/base/vector.h"

struct canvas {
	bool unicode;
	/* Only ever a second signal; A_NORMAL without colour. */
	attr_t running, waiting, accent, warning;
};

/* Whole lines of the screen. */
struct area {
	int top, height;
};

void canvas_init(struct canvas *canvas, bool unicode, bool colour);

/* Draws up to column `end`, and returns the column after what it drew. */
int canvas_put_until(const struct canvas *canvas, int y, int x, int end, attr_t style, const char *text);
int canvas_put(const struct canvas *canvas, int y, int x, attr_t style, const char *text);
int canvas_print(const struct canvas *canvas, int y, int x, attr_t style, const char *format, ...)
	__attribute__((format(printf, 5, 6)));
/* Draws so that the text ends at column `end`, and returns the column at which it starts. */
int canvas_put_right(const struct canvas *canvas, int y, int end, attr_t style, const char *text);
void canvas_fill(int y, attr_t style);

/* Adds to `lines` copies of the pieces of `text`, broken at spaces to fit `width`. Later pieces are indented. */
void canvas_wrap(const char *text, int width, int indent, struct vector *lines);
/* Draws phrases side by side, as many lines of them as the area has, and frees them. Returns how many they take. */
int canvas_flow(const struct canvas *canvas, struct area area, attr_t first_style, struct vector *phrases);
