/* A line of the header, put together from pieces of text. Where room is short, the least important pieces give way. */
#pragma once

#include "ui/screen/widgets/canvas.h"

enum {
	STATUS_PIECE_LIMIT = 32,
	STATUS_PIECE_SIZE = 256,
};

struct status_piece {
	char text[STATUS_PIECE_SIZE]; /* With the spaces that come before it. */
	attr_t style;
	int drop_order; /* 0 if it must be seen; the higher, the sooner it goes, with all pieces of the same order. */
	bool is_right;
};

/* Zeroed means empty. */
struct status_line {
	struct status_piece pieces[STATUS_PIECE_LIMIT];
	size_t count;
	bool adds_right; /* The pieces that are added from now on stand at the right end. */
};

void status_line_add(struct status_line *line, int drop_order, attr_t style, const char *format, ...)
	__attribute__((format(printf, 4, 5)));
/*
 * Draws between the columns `x` and `end`, without the spaces before the first piece, and empties the line. Returns the
 * column after what it drew.
 */
int status_line_draw(struct status_line *line, const struct canvas *canvas, int y, int x, int end);
