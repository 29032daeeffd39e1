/*
 * Draws any described table (ui/table/table.h): fits its columns to the width of the screen, and draws the titles and
 * the rows. A view needs only table_widget_init() and table_widget_draw(); the other functions are the steps of that,
 * for a view that puts something between them or between the rows.
 */
#pragma once

#include "ui/screen/widgets/chart.h"
#include "ui/screen/widgets/cursor.h"
#include "ui/table/table.h"

struct placed_column {
	struct table_column column; /* Its `width` is the one on the screen, without the gap after it. */
	int wanted_width; /* What it grows to if there is room. */
	bool is_sorted; /* It has a mark after its title, and is never dropped. */
	int x; /* -1 if it is out of sight. */
};

struct table_widget {
	const struct canvas *canvas;
	size_t count;
	struct placed_column items[COLUMN_LIMIT];

	/* The rest may be set after table_widget_init(). */
	bool reversed; /* The sort column's usual order is reversed. */
	/*
	 * If not 0, the user can select columns. This many stay in place, and the others scroll sideways. The last
	 * pinned column, a name, is the first to get spare room.
	 */
	size_t pinned;
	size_t selected, first_scrolled; /* Positions in `items`. */
	const void *owner; /* Is passed to the three functions below, each of which may be NULL. */
	/* Stands in for table_read(). */
	struct cell (*read)(const void *owner, const struct table_column *column, const void *row);
	/* The style of a row that is not selected. */
	attr_t (*style)(const void *owner, const void *row);
	/* Draws the charts other than DRAW_BAR, which need more than their cell. */
	void (*draw_chart)(const void *owner, const struct table_column *column, const void *row, struct chart_box box);

	int gap;
	bool more_left, more_right;
};

/* An array of rows. */
struct table_rows {
	const void *items;
	size_t count, size;
};

#define TABLE_ROWS(items, count) ((struct table_rows){ (items), (count), sizeof *(items) })

/* `sorted_by` is the name of a column, or NULL. */
void table_widget_init(struct table_widget *widget, const struct canvas *canvas, const struct table_columns *columns,
                       const char *sorted_by);
/* Lays the table out, and draws the titles on the area's first line and under them the rows from the cursor's top. */
void table_widget_draw(struct table_widget *widget, struct area area, struct table_rows rows,
                       const struct cursor *cursor);

/* Widens the columns for these rows, from `first` on, as far as `height` lines hold them. */
void table_widget_measure(struct table_widget *widget, struct table_rows rows, size_t first, int height);
/* Moves the columns that do not fit to the end, by their drop order, and shares out the room that is left. */
void table_widget_arrange(struct table_widget *widget, int screen_width);
/* Scrolls sideways just enough to bring the selected column into sight. */
void table_widget_scroll(struct table_widget *widget, int screen_width);
void table_widget_draw_titles(const struct table_widget *widget, int y);
/* Draws one row. A `style` with A_REVERSE marks it as the selected one. */
void table_widget_draw_row(const struct table_widget *widget, int y, const void *row, attr_t style);
/* Draws the rows in sight. With a NULL cursor it starts at the first row, and selects none. */
void table_widget_draw_rows(const struct table_widget *widget, struct area area, struct table_rows rows,
                            const struct cursor *cursor);

/* The position of the column with this name, or of the one at this place on the screen; or -1. */
int table_widget_find(const struct table_widget *widget, const char *name);
int table_widget_column_at(const struct table_widget *widget, int x);
