/*
 * Rows are held back until prose or a flush follows them, so that columns can be sized to their content. Columns then
 * give way in their drop order. If those that must be seen are still too wide, the rest go into a second table below.
 */
#include "ui/report/formats/terminal.h"

#include <stdlib.h>
#include <string.h>

#include "src/base/alloc.h"
#include "src/base/function_name.h"
#include "src/base/text.h"
#include "ui/report/prose.h"

enum {
	HIGHEST_DROP_ORDER = 9,
	NARROWEST_NUMBER = 5, /* So that the rows of a list that grows seldom need new titles. */
	NARROWEST_TEXT = 24, /* For a column whose specification has no width. */
	LONGEST_NAME = 32, /* To which a name grows before it leaves room to columns that may be dropped. */
};

struct fitted_column {
	const struct column_spec *spec;
	char title[COLUMN_TITLE_SIZE];
	bool is_text;
	int drop_order;
	int content_width; /* Of the title and the widest cell so far. */
	int width; /* 0 if it is not shown. */
};

struct fitted_table {
	size_t count;
	struct fitted_column columns[COLUMN_LIMIT];
	int gap;
	struct vector cells; /* Owned texts of the rows that are held back, row by row. */
	char titles[CELL_TEXT_SIZE]; /* The line of titles that the last rows stand under. */
	struct vector dropped; /* Owned: the titles of the columns that any table has left out. */
};

static int smaller(int a, int b)
{
	return a < b ? a : b;
}

static int larger(int a, int b)
{
	return a > b ? a : b;
}

/* A number that was cut short would read as another, so only a text can do with less than its content. */
static int least_width(const struct fitted_column *column)
{
	int least = column->spec->width ? column->spec->width : NARROWEST_TEXT;

	return column->is_text ? smaller(column->content_width, larger(least, text_width(column->title)))
	                       : column->content_width;
}

static int span(const struct fitted_column *column)
{
	return least_width(column) ? 1 + column->spec->indent + least_width(column) : 0;
}

static void show(struct fitted_column *column, int *room)
{
	column->width = least_width(column);
	*room -= span(column);
}

/* Shares the room among the texts that want more, by their stretch. */
static void widen_texts(struct fitted_table *table, int *room, bool only_names)
{
	for (int before = 0; *room > 0 && *room != before;) {
		before = *room;
		for (struct fitted_column *column = table->columns; column < table->columns + table->count; column++) {
			bool is_name = !column->spec->stretch && !column->spec->marks_cuts &&
			               column + 1 < table->columns + table->count;
			int wanted = only_names ? smaller(column->content_width, LONGEST_NAME) : column->content_width;
			int taken = smaller(smaller(wanted - column->width, larger(column->spec->stretch, 1)), *room);

			if (column->width && taken > 0 && (is_name || !only_names)) {
				column->width += taken;
				*room -= taken;
			}
		}
	}
}

/* The columns up to the first text tell the rows apart, so each part of a table has them. */
static size_t count_keys(const struct fitted_table *table)
{
	for (size_t i = 0; i < table->count && i < 3; i++)
		if (table->columns[i].is_text)
			return i + 1;
	return 1;
}

/* Chooses the columns from `first` on that one part of the table has. Returns where the next part begins. */
static size_t lay_out(struct fitted_table *table, size_t first, int terminal_width)
{
	size_t keys = count_keys(table);
	size_t end = table->count;
	int room = terminal_width + 1; /* The first column has no gap before it. */
	int shown = 0;
	bool has_others = false;

	for (size_t i = 0; i < table->count; i++) {
		struct fitted_column *column = &table->columns[i];

		column->width = 0;
		if (column->drop_order || (i >= keys && (i < first || i >= end)))
			continue;
		if (i >= keys && has_others && span(column) > room)
			end = i;
		else
			show(column, &room);
		has_others |= i >= keys;
	}
	widen_texts(table, &room, true);
	for (int order = 1; order <= HIGHEST_DROP_ORDER; order++)
		for (size_t i = 0; i < end; i++)
			if (table->columns[i].drop_order == order && (i < keys || i >= first) &&
			    span(&table->columns[i]) <= room)
				show(&table->columns[i], &room);
	widen_texts(table, &room, false);
	for (size_t i = 0; i < table->count; i++) {
		const struct fitted_column *column = &table->columns[i];

		shown += column->width > 0;
		if (i >= first && i < end && !column->width && *column->title &&
		    !text_is_listed(&table->dropped, column->title))
			vector_push(&table->dropped, alloc_string(column->title));
	}
	table->gap = room >= shown ? 2 : 1;
	return end;
}

static void append_cell(char *line, size_t size, const struct fitted_column *column, const char *text)
{
	char shortened[CELL_TEXT_SIZE];

	if (column->spec->has_function_names) {
		function_name_shorten(text, column->width, shortened, sizeof shortened);
		text = shortened;
	}
	int padding = column->width - text_width(text);

	if (padding < 0)
		text_append(line, size, "%.*s…", (int)text_fit(text, column->width - 1), text);
	else
		text_append(line, size, "%*s%s", column->is_text ? 0 : padding, "", text);
}

/*
 * Makes the line of a row, or without `cells` of the titles. A sentence in the last column is not cut: it is returned
 * to be wrapped, and the line ends where it begins.
 */
static const char *make_line(const struct fitted_table *table, void *const *cells, char line[CELL_TEXT_SIZE])
{
	size_t count = table->count;
	int end = 0;

	*line = '\0';
	while (count && !table->columns[count - 1].width)
		count--;
	for (size_t i = 0; i < count; i++) {
		const struct fitted_column *column = &table->columns[i];
		const char *text = cells ? cells[i] : column->title;
		int start = end ? end + table->gap + column->spec->indent : 0;

		if (!column->width)
			continue;
		end = start + column->width;
		if (*text)
			text_append(line, CELL_TEXT_SIZE, "%*s", start - text_width(line), "");
		if (cells && i + 1 == count && column->is_text && !column->spec->has_function_names &&
		    !column->spec->marks_cuts)
			return text;
		if (*text)
			append_cell(line, CELL_TEXT_SIZE, column, text);
	}
	return "";
}

static void print_held_rows(struct printer *printer)
{
	struct fitted_table *table = printer->state;
	char line[CELL_TEXT_SIZE];

	for (size_t first = 0; table && table->cells.count && first < table->count;) {
		fputs(first ? "\n" : "", printer->out);
		first = lay_out(table, first, printer->width);
		make_line(table, NULL, line);
		if (*line && strcmp(line, table->titles) != 0)
			fprintf(printer->out, "%s\n", strcpy(table->titles, line));
		for (size_t at = 0; at < table->cells.count; at += table->count) {
			const char *sentence = make_line(table, table->cells.items + at, line);

			fputs(line, printer->out);
			prose_wrap(printer->out, sentence, text_width(line), text_width(line), printer->width);
			fputc('\n', printer->out);
		}
	}
	if (table)
		vector_free_items(&table->cells);
}

static void print_text(struct printer *printer, const char *line)
{
	print_held_rows(printer);
	prose_print_line(printer->out, line, printer->width);
}

static bool is_named_by_user(const struct printer *printer, const struct table_column *column)
{
	return (column->event && column->event->role == EVENT_ASKED_FOR) ||
	       (column->metric && metric_share(column->metric) == SHARE_NONE) ||
	       (printer->sorted_by && strcmp(column->name, printer->sorted_by) == 0);
}

static void begin_table(struct printer *printer, const struct table_columns *columns)
{
	print_held_rows(printer);
	if (!printer->state)
		printer->state = alloc_zeroed(1, sizeof(struct fitted_table));
	struct fitted_table *table = printer->state;

	table->count = columns->count;
	*table->titles = '\0';
	for (size_t i = 0; i < columns->count; i++) {
		const struct table_column *column = &columns->items[i];
		bool is_text = column->unit == UNIT_TEXT;
		int least = is_text ? 0 : smaller(column->spec->width, NARROWEST_NUMBER + (column->unit == UNIT_TIME));

		table->columns[i] =
			(struct fitted_column){ column->spec, .is_text = is_text,
			                        .drop_order =
			                                is_named_by_user(printer, column) ? 0 : column->drop_order,
			                        .content_width = larger(least, text_width(column->title)) };
		strcpy(table->columns[i].title, column->title);
	}
}

static void hold_row(struct printer *printer, const struct table_columns *columns, const void *row)
{
	struct fitted_table *table = printer->state;
	char text[CELL_TEXT_SIZE];

	if (!table || table->count != columns->count || table->columns->spec != columns->items->spec)
		begin_table(printer, columns);
	table = printer->state;
	for (size_t i = 0; i < columns->count; i++) {
		const struct table_column *column = &columns->items[i];
		struct cell cell = table_read(column, row);

		if (cell.kind == CELL_ABSENT || cell.kind == CELL_NULL)
			cell = cell_text(column->spec->blank         ? column->spec->blank
			                 : column->spec->is_optional ? ""
			                                             : "-");
		/* Only pipes and files get sizes to the last digit. */
		if (column->event && cell.unit == UNIT_INTEGER && number_unit_of(column->event) == UNIT_BYTES)
			cell.unit = UNIT_BYTES;
		cell_to_text(cell, text, sizeof text);
		vector_push(&table->cells, alloc_string(text));
		table->columns[i].content_width = larger(table->columns[i].content_width, text_width(text));
	}
}

static void finish(struct printer *printer)
{
	struct fitted_table *table = printer->state;
	char line[CELL_TEXT_SIZE] = "";

	if (!table)
		return;
	print_held_rows(printer);
	VECTOR_EACH (const char, title, &table->dropped)
		text_append(line, sizeof line, "%s%s", title_index ? ", " : "(no room for ", title);
	text_append(line, sizeof line, "; a pipe gets all columns)");
	if (table->dropped.count)
		print_text(printer, line);
	vector_free_items(&table->dropped);
	free(table);
	printer->state = NULL;
}

const struct format terminal_format = { "text",
	                                AUDIENCE_TEXT,
	                                .text = print_text,
	                                .titles = begin_table,
	                                .row = hold_row,
	                                .flush = print_held_rows,
	                                .finish = finish };
