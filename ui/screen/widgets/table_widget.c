#include "ui/screen/widgets/table_widget.h"

#include <string.h>

#include "src/base/function_name.h"
#include "src/base/text.h"

enum {
	HIGHEST_DROP_ORDER = 9,
	NARROWEST_NAME = 10,
	LONGEST_TEXT = 32, /* To which a column of text grows for its content. */
	MARGIN = 1,
};

void table_widget_init(struct table_widget *widget, const struct canvas *canvas, const struct table_columns *columns,
                       const char *sorted_by)
{
	*widget = (struct table_widget){ canvas, .count = columns->count };
	for (size_t i = 0; i < columns->count; i++) {
		const struct table_column *column = &columns->items[i];

		widget->items[i] =
			(struct placed_column){ *column, column->spec->max_width,
			                        .is_sorted = sorted_by && strcmp(column->name, sorted_by) == 0 };
	}
}

static const void *row_at(struct table_rows rows, size_t line)
{
	return (const char *)rows.items + line * rows.size;
}

static struct cell read_cell(const struct table_widget *widget, const struct table_column *column, const void *row)
{
	return widget->read ? widget->read(widget->owner, column, row) : table_read(column, row);
}

/* A number that was cut short would read as another, so its column must hold it. A text only asks for the room. */
static void measure_cell(const struct table_widget *widget, struct placed_column *item, const void *row)
{
	char text[CELL_TEXT_SIZE];

	cell_to_text(read_cell(widget, &item->column, row), text, sizeof text);
	bool is_text = item->column.unit == UNIT_TEXT;
	int *room = is_text ? &item->wanted_width : &item->column.width;
	int width = is_text && text_width(text) > LONGEST_TEXT ? LONGEST_TEXT : text_width(text);

	*room = width > *room ? width : *room;
}

void table_widget_measure(struct table_widget *widget, struct table_rows rows, size_t first, int height)
{
	for (size_t line = first; line < rows.count && (int)(line - first) < height; line++)
		for (struct placed_column *item = widget->items; item < widget->items + widget->count; item++)
			if (item->column.spec->drawing == DRAW_VALUE && !item->column.spec->stretch)
				measure_cell(widget, item, row_at(rows, line));
}

static int span(const struct table_widget *widget, const struct placed_column *item)
{
	return item->column.spec->indent + item->column.width + (item->is_sorted ? 2 : widget->gap);
}

/* Moves the columns that do not fit to the end. Takes the others' spans from `room`, and returns how many they are. */
static size_t keep_what_fits(struct table_widget *widget, int *room)
{
	struct placed_column dropped[COLUMN_LIMIT];
	bool fits[COLUMN_LIMIT] = { false };
	size_t kept = 0;

	for (int order = 0; order <= HIGHEST_DROP_ORDER; order++) {
		for (size_t i = 0; i < widget->count; i++) {
			const struct placed_column *item = &widget->items[i];

			if ((item->is_sorted ? 0 : item->column.drop_order) != order)
				continue;
			fits[i] = order == 0 || span(widget, item) <= *room;
			*room -= fits[i] ? span(widget, item) : 0;
		}
	}
	if (widget->count && !fits[widget->count - 1] && widget->items[widget->count - 1].column.spec->is_optional)
		widget->count--;
	for (size_t i = 0; i < widget->count; i++) {
		if (fits[i])
			widget->items[kept++] = widget->items[i];
		else
			dropped[i - kept] = widget->items[i];
	}
	memcpy(widget->items + kept, dropped, (widget->count - kept) * sizeof *dropped);
	return kept;
}

static void grow(struct placed_column *item, int *room)
{
	int wanted = item->wanted_width - item->column.width;
	int taken = wanted < *room ? wanted : *room;

	if (taken > 0) {
		item->column.width += taken;
		*room -= taken;
	}
}

/* Shares the room among the columns that stretch. If it is negative they shrink, the last one first. */
static void stretch(struct placed_column *items, size_t count, int weights, int room)
{
	for (struct placed_column *item = items + count; item-- > items;) {
		int weight = item->column.spec->stretch;

		if (!weight)
			continue;
		int share = room >= 0                    ? room * weight / weights
		            : room > -item->column.width ? room
		                                         : -item->column.width;

		item->column.width += share;
		room -= share;
		weights -= weight;
	}
}

/* Sets each column's `x`, with `first` as the first of those that scroll. */
static void place_from(struct table_widget *widget, int screen_width, size_t first)
{
	int x = MARGIN;

	widget->more_left = first > widget->pinned;
	widget->more_right = false;
	for (size_t i = 0; i < widget->count; i++) {
		struct placed_column *item = &widget->items[i];

		item->x = -1;
		if (i >= widget->pinned && i < first)
			continue;
		widget->more_right |=
			i >= widget->pinned &&
			x + item->column.spec->indent + item->column.width + item->is_sorted > screen_width;
		if (!widget->more_right) {
			item->x = x + item->column.spec->indent;
			x += span(widget, item);
		}
	}
}

void table_widget_arrange(struct table_widget *widget, int screen_width)
{
	int room = screen_width - MARGIN;
	int weights = 0;

	widget->gap = 1;
	size_t kept = keep_what_fits(widget, &room);

	if (widget->pinned) {
		struct placed_column *name = &widget->items[widget->pinned - 1];

		/* Short names give up a little room, if that saves scrolling. */
		if (room < 0 && name->column.width + room >= NARROWEST_NAME && name->wanted_width < 2 * NARROWEST_NAME)
			name->column.width += room;
		grow(name, &room);
	}
	for (size_t i = 0; i < kept; i++)
		weights += widget->items[i].column.spec->stretch;
	if (widget->pinned && kept == widget->count && room >= (int)kept) {
		widget->gap = 2;
		room -= (int)kept;
	}
	for (size_t i = 0; i < kept; i++)
		grow(&widget->items[i], &room);
	stretch(widget->items, kept, weights, room);
	place_from(widget, screen_width, widget->pinned);
}

void table_widget_scroll(struct table_widget *widget, int screen_width)
{
	size_t *first = &widget->first_scrolled;

	*first = *first > widget->selected ? widget->selected : *first;
	*first = *first < widget->pinned ? widget->pinned : *first;
	/* Scroll back when the screen has grown. */
	for (; *first > widget->pinned; --*first) {
		place_from(widget, screen_width, *first - 1);
		if (widget->more_right)
			break;
	}
	place_from(widget, screen_width, *first);
	while (widget->items[widget->selected].x < 0 && *first < widget->selected)
		place_from(widget, screen_width, ++*first);
}

/* Returns the screen column after the text. */
static int put_cell(const struct table_widget *widget, const struct placed_column *item, int y, attr_t style,
                    const char *text)
{
	const struct column_spec *spec = item->column.spec;
	int end = item->x + item->column.width;
	char shortened[CELL_TEXT_SIZE];

	if (spec->has_function_names) {
		function_name_shorten(text, item->column.width, shortened, sizeof shortened);
		text = shortened;
	}
	if (spec->stretch || spec->marks_cuts)
		canvas_put_cut(widget->canvas, y, item->x, end, style, text);
	else if (item->column.unit == UNIT_TEXT || spec->drawing != DRAW_VALUE)
		return canvas_put_until(widget->canvas, y, item->x, end, style, text);
	else
		canvas_put_right(widget->canvas, y, end, style, text);
	return end;
}

static bool is_selected(const struct table_widget *widget, const struct placed_column *item)
{
	return widget->pinned && item == &widget->items[widget->selected];
}

void table_widget_draw_titles(const struct table_widget *widget, int y)
{
	const struct canvas *canvas = widget->canvas;
	int end = 0;

	canvas_fill(y, canvas->titles & A_UNDERLINE);
	for (const struct placed_column *item = widget->items; item < widget->items + widget->count; item++) {
		if (item->x < 0)
			continue;
		end = put_cell(widget, item, y,
		               canvas->titles | (is_selected(widget, item) ? A_UNDERLINE | canvas->accent : 0),
		               item->column.title);
		if (item->is_sorted)
			end = canvas_put(canvas, y, end, canvas->titles,
			                 item->column.spec->ascending != widget->reversed ? "^" : "v");
	}
	if (widget->more_left)
		canvas_put(canvas, y, 0, canvas->titles, "<");
	if (widget->pinned && widget->more_right && end < COLS)
		canvas_put(canvas, y, COLS - 1, canvas->titles, ">");
}

/* In a table of many figures, those that are 0 or unknown recede, and those that are worth a look stand out. */
static attr_t style_of_figure(const struct table_widget *widget, const struct cell *cell)
{
	if (!widget->pinned || cell->kind != CELL_NUMBER)
		return A_NORMAL;
	if (!count_is_known(cell->count) || cell->count.number == 0)
		return A_DIM;
	return cell->is_high ? A_BOLD | widget->canvas->waiting : A_NORMAL;
}

static void draw_value(const struct table_widget *widget, const struct placed_column *item, int y, const void *row,
                       attr_t style)
{
	struct cell cell = read_cell(widget, &item->column, row);
	char text[CELL_TEXT_SIZE];

	if (style == A_NORMAL)
		style = style_of_figure(widget, &cell);
	else if (style == A_REVERSE && is_selected(widget, item))
		style |= A_BOLD | A_UNDERLINE;
	else if (style == A_REVERSE)
		style |= style_of_figure(widget, &cell) & A_BOLD;
	cell_to_text(cell, text, sizeof text);
	put_cell(widget, item, y, style, text);
}

void table_widget_draw_row(const struct table_widget *widget, int y, const void *row, attr_t style)
{
	if (style == A_REVERSE)
		canvas_fill(y, style);
	for (const struct placed_column *item = widget->items; item < widget->items + widget->count; item++) {
		const struct table_column *column = &item->column;
		struct chart_box box = { y, item->x, column->width, 1 };

		if (item->x < 0)
			continue;
		if (column->spec->drawing == DRAW_VALUE) {
			draw_value(widget, item, y, row, style);
			continue;
		}
		if (column->spec->drawing == DRAW_BAR)
			chart_bar(widget->canvas, box, read_cell(widget, column, row).count.number / 100);
		else
			widget->draw_chart(widget->owner, column, row, box);
		if (style == A_REVERSE)
			canvas_select_chart(widget->canvas, y, box.x, box.width);
	}
}

void table_widget_draw_rows(const struct table_widget *widget, struct area area, struct table_rows rows,
                            const struct cursor *cursor)
{
	size_t line = cursor ? cursor->top : 0;

	for (int y = area.top; y < area.top + area.height && line < rows.count; y++, line++) {
		const void *row = row_at(rows, line);
		attr_t style = widget->style ? widget->style(widget->owner, row) : A_NORMAL;

		table_widget_draw_row(widget, y, row, cursor && line == cursor->line ? A_REVERSE : style);
	}
}

void table_widget_draw(struct table_widget *widget, struct area area, struct table_rows rows,
                       const struct cursor *cursor)
{
	table_widget_measure(widget, rows, cursor ? cursor->top : 0, area.height - 1);
	table_widget_arrange(widget, COLS);
	if (area.height > 0)
		table_widget_draw_titles(widget, area.top);
	table_widget_draw_rows(widget, (struct area){ area.top + 1, area.height - 1 }, rows, cursor);
}

int table_widget_find(const struct table_widget *widget, const char *name)
{
	for (size_t i = 0; *name && i < widget->count; i++)
		if (strcmp(widget->items[i].column.name, name) == 0)
			return (int)i;
	return -1;
}

int table_widget_column_at(const struct table_widget *widget, int x)
{
	for (size_t i = 0; i < widget->count; i++)
		if (widget->items[i].x >= 0 && x >= widget->items[i].x &&
		    x <= widget->items[i].x + widget->items[i].column.width)
			return (int)i;
	return -1;
}
