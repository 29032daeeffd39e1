/* Plain text: prose, and tables in aligned columns. */
#include "src/base/text.h"
#include "ui/report/format.h"

static void print_text(struct printer *printer, const char *line)
{
	fprintf(printer->out, "%s\n", line);
}

static void print_spaces(FILE *out, int count)
{
	for (; count > 0; count--)
		fputc_unlocked(' ', out);
}

/* A text that is wider than its column pushes the rest of the line to the right. */
static void print_cell(FILE *out, const struct table_column *column, const char *text, bool is_first, bool is_last)
{
	int gap = is_first ? 0 : 1 + column->spec->indent;
	int padding = column->width - text_width(text);
	bool is_left = column->unit == UNIT_TEXT;

	print_spaces(out, gap);
	print_spaces(out, is_left ? 0 : padding);
	fputs(text, out);
	print_spaces(out, is_left && !is_last ? padding : 0);
}

/* The line ends with the last title, and there is none for a table without titles. */
static void print_titles(struct printer *printer, const struct table_columns *columns)
{
	size_t count = columns->count;

	while (count && !*columns->items[count - 1].title)
		count--;
	for (size_t i = 0; i < count; i++)
		print_cell(printer->out, &columns->items[i], columns->items[i].title, i == 0, i + 1 == columns->count);
	fputs(count ? "\n" : "", printer->out);
}

static void print_row(struct printer *printer, const struct table_columns *columns, const void *row)
{
	size_t count = columns->count;
	char text[CELL_TEXT_SIZE];

	if (columns->items[count - 1].spec->is_optional) {
		cell_to_text(table_read(&columns->items[count - 1], row), text, sizeof text);
		count -= !*text;
	}
	for (size_t i = 0; i < count; i++) {
		const struct table_column *column = &columns->items[i];
		struct cell cell = table_read(column, row);

		/* A cell without a value is not left blank, so that awk finds the same fields on every line. */
		if (cell.kind == CELL_ABSENT || cell.kind == CELL_NULL)
			cell = cell_text(column->spec->blank ? column->spec->blank : "-");
		cell_to_text(cell, text, sizeof text);
		print_cell(printer->out, column, text, i == 0, i + 1 == count);
	}
	fputc('\n', printer->out);
}

const struct format text_format = { "text", AUDIENCE_TEXT, .text = print_text, .titles = print_titles,
	                            .row = print_row };
