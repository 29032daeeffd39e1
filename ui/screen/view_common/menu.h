/* What the lists of events, options, PMUs and sets share: a search line, lines to choose from, and a pane below. */
#pragma once

#include "ui/screen/views/views.h"

enum {
	MENU_COLUMNS = 4
};

struct menu_line {
	const char *cells[MENU_COLUMNS]; /* NULL for a column that the menu lacks. */
	bool is_dim;
	char text[128]; /* Room for a cell that has to be formatted. */
};

struct menu {
	const char *titles[MENU_COLUMNS];
	int widths[MENU_COLUMNS - 1]; /* The first two grow with the screen, and the last column takes the rest. */
	size_t (*count)(struct view *view);
	void (*line)(struct view *view, size_t index, struct menu_line *line);
	/* Appends the texts for the left and the right end of the search line. */
	void (*caption)(struct view *view, char *left, char *right, size_t size);
	/* Adds owned paragraphs on the selected line. It is also called if there are no lines. */
	void (*pane)(struct view *view, struct vector *paragraphs);
	/* For a short menu that is searched anew each time: adds what matches the view's filter. May be NULL. */
	void (*find_matches)(struct view *view, struct vector *matches);
};

#define MENU_OPERATIONS(menu_) .menu = &(menu_), .draw = menu_draw, .move = menu_move

/* Operations for a `struct view_type` that has a menu. */
void menu_prepare(struct view *view);
void menu_draw(struct view *view);
void menu_move(struct view *view, enum motion motion);
bool menu_click(struct view *view, int y, int x);
/* Edits the view's filter, and then selects the first line. */
bool menu_take_text(struct view *view, int key);

/* For a menu with `find_matches`: the number of matches, and the match at `index` or NULL. */
size_t menu_count_matches(struct view *view);
const void *menu_match(struct view *view, size_t index);
/* How many lines are in sight. */
size_t menu_height(const struct view *view);
