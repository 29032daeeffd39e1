/*
 * Draws text through curses. Any string may be passed, even a name that the target chose: it is cut at the edge of its
 * space, and reaches the terminal without control characters.
 */
#pragma once

#define NCURSES_WIDECHAR 1
#define NCURSES_NOMACROS 1
#include <curses.h>

#include "src/base/vector.h"

enum {
	EXPLANATION_LINES = 3
};

struct canvas {
	bool unicode; /* Otherwise the terminal gets only ASCII. */
	bool has_message; /* A message is shown where the explanation would be. */
	/* Colours, which are A_NORMAL on a terminal without any. Never let one alone carry a meaning. */
	attr_t running, waiting, accent, warning;
	attr_t titles; /* For a table's titles. They are underlined unless that has to mark the selected one. */
};

/* A range of whole lines of the screen. */
struct area {
	int top, height;
};

void canvas_init(struct canvas *canvas, bool unicode, bool colour);

/* Draws up to column `end`, and returns the column after what it drew. */
int canvas_put_until(const struct canvas *canvas, int y, int x, int end, attr_t style, const char *text);
/* Like canvas_put_until(), but marks the end of a text that was cut short. */
void canvas_put_cut(const struct canvas *canvas, int y, int x, int end, attr_t style, const char *text);
int canvas_put(const struct canvas *canvas, int y, int x, attr_t style, const char *text);
int canvas_print(const struct canvas *canvas, int y, int x, attr_t style, const char *format, ...)
	__attribute__((format(printf, 5, 6)));
/* Draws so that the text ends at column `end`, or not at all if it does not fit. Returns where it starts. */
int canvas_put_right(const struct canvas *canvas, int y, int end, attr_t style, const char *text);
void canvas_fill(int y, attr_t style);
/* Draws a character that is one column wide `count` times in a row. */
void canvas_repeat(int y, int x, attr_t style, const char *glyph, int count);
/*
 * Gives cells that are drawn already the background of the selected row, and keeps their colours. Without colours it
 * does nothing, because in plain reverse video a full block would look empty.
 */
void canvas_select_chart(const struct canvas *canvas, int y, int x, int width);

/* Adds to `lines` copies of the pieces of `text`, broken at spaces to fit `width`. Later pieces are indented. */
void canvas_wrap(const char *text, int width, int indent, struct vector *lines);
/* Draws these lines over whatever the area has. If it lacks room for them all, the last one ends in a mark. */
void canvas_overlay(const struct canvas *canvas, struct area area, attr_t style, const struct vector *lines);
/* Draws wrapped text, as far as the area has room. */
void canvas_paragraph(const struct canvas *canvas, struct area area, const char *text);
/*
 * These draw wrapped text that ends just above the key bar, over the body if need be. canvas_explain() cuts it after
 * EXPLANATION_LINES.
 */
void canvas_explain(const struct canvas *canvas, const char *text);
void canvas_alert(const struct canvas *canvas, const char *text);
/* Draws phrases side by side, as far as the area has room, and frees them. Returns how many lines all of them need. */
int canvas_flow(const struct canvas *canvas, struct area area, attr_t first_style, struct vector *phrases);
