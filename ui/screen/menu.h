/* The shape that the lists of events, options, PMUs and sets share: a heading, lines to choose from, and a pane. */
#pragma once

#include "ui/screen/view.h"

enum {
	MENU_COLUMNS = 4
};

struct menu_line {
	const char *cells[MENU_COLUMNS];
	bool is_dim;
	char text[128]; /* For a cell that has to be made up. */
};

struct menu {
	const char *titles[MENU_COLUMNS];
	int widths[MENU_COLUMNS - 1]; /* The first two grow with the screen, and the last column takes the rest. */
	size_t (*count)(struct screen *screen);
	void (*line)(struct screen *screen, size_t index, struct menu_line *line);
	/* Writes what goes to the left and to the right in the heading. */
	void (*heading)(struct screen *screen, char *left, char *right, size_t size);
	/* Adds owned paragraphs on the selected line; also called if there is none. */
	void (*pane)(struct screen *screen, struct vector *paragraphs);
};

/* The operations of a view that has a menu. */
void menu_prepare(struct screen *screen);
void menu_draw(struct screen *screen);
void menu_move(struct screen *screen, enum motion motion);
bool menu_click(struct screen *screen, int y, int x);
/* Edits the cursor's filter, and selects the first line if that changes it. */
bool menu_type(struct screen *screen, int key);

/* How many lines are in sight. */
size_t menu_height(const struct screen *screen);
/* The usual left part of a heading. */
void menu_describe_search(struct screen *screen, const char *what, char *text, size_t size);
