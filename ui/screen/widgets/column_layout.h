/* Fits a table's columns to the width of the screen. */
#pragma once

#include "ui/table/column.h"

struct placed_column {
	struct column column;
	int width; /* Without the gap after it. */
	int wanted_width; /* What it grows to if there is room. */
	bool is_sorted; /* It needs room for a mark. */
	int x; /* -1 if it is scrolled out of sight. */
};

/* The id and the name stay in sight; the rest scrolls. */
enum {
	COLUMN_LAYOUT_PINNED = 2
};

struct column_layout {
	size_t count;
	struct placed_column items[COLUMN_LIMIT];
	int gap;
	bool more_left, more_right;
};

/* Moves the spare columns that do not fit to the end, and shares out the room that is left. */
void column_layout_arrange(struct column_layout *layout, int screen_width);
/* Sets each `x`, scrolling as little as will show column `shown`. `*first` is the first column after the pinned. */
void column_layout_place(struct column_layout *layout, int screen_width, size_t shown, size_t *first);
/* The position of the column with this name, or -1. */
int column_layout_find(const struct column_layout *layout, const char *name);
