#include "ui/report/formats/html.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "src/base/alloc.h"
#include "src/base/text.h"
#include "ui/report/flame_graph.h"
#include "ui/report/markup.h"
#include "ui/report/run_title.h"

enum {
	WRAPPED_WIDTH = 56, /* A longer text may take several lines. */
	CELL_WIDTH = 400, /* A longer text is cut, so that the size of a table is bounded. */
};

/* printer_phrases() puts this between phrases. */
#define PHRASE_GAP "   "

struct html {
	bool has_table;
	size_t rows; /* Of the open table, with those that are left out. */
	char row_id[NUMBER_SIZE];
};

FILE *html_markup(struct printer *printer)
{
	struct html *html = printer->state;

	if (html->has_table)
		fputs("</tbody></table></div>\n", printer->out);
	if (html->rows > HTML_TABLE_ROWS)
		fprintf(printer->out,
		        "<p class=\"note\">The table leaves out %zu more rows, which --format csv lists.</p>\n",
		        html->rows - HTML_TABLE_ROWS);
	*html = (struct html){ 0 };
	return printer->out;
}

static void print_cell(struct printer *printer, struct cell cell)
{
	char text[CELL_TEXT_SIZE];

	printer_hide_folder(printer, &cell);
	cell_to_text(cell, text, sizeof text);
	markup_print_text(printer->out, text);
}

void html_print_text(struct printer *printer, const char *text)
{
	print_cell(printer, cell_text(text));
}

void html_print_element(struct printer *printer, const char *tag, const char *text)
{
	fprintf(html_markup(printer), "<%s>", tag);
	html_print_text(printer, text);
	fprintf(printer->out, "</%.*s>\n", (int)strcspn(tag, " "), tag);
}

void html_name_row(struct printer *printer, const char *id)
{
	struct html *html = printer->state;

	text_copy_clean(html->row_id, sizeof html->row_id, id);
}

/* The policy keeps a browser from fetching anything at all for the page. */
static void start(struct printer *printer, const struct table_columns *tables, size_t count)
{
	const char *target = printer->header ? run_title_target(printer->header) : NULL;

	printer->state = alloc_zeroed(1, sizeof(struct html));
	fputs("<!DOCTYPE html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n"
	      "<meta http-equiv=\"Content-Security-Policy\" "
	      "content=\"default-src 'none'; style-src 'unsafe-inline'; script-src 'unsafe-inline'\">\n"
	      "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n<title>pfmtop",
	      printer->out);
	if (target) {
		fputs(": ", printer->out);
		html_print_text(printer, target);
	}
	fputs("</title>\n<style>\n", printer->out);
	markup_print_asset(printer->out, "page.css");
	markup_print_asset(printer->out, "flame.css");
	fputs("</style>\n</head>\n<body>\n<main>\n", printer->out);
}

static void finish(struct printer *printer)
{
	fputs("</main>\n<script>\n", html_markup(printer));
	markup_print_asset(printer->out, "page.js");
	markup_print_asset(printer->out, "flame.js");
	fputs("</script>\n</body>\n</html>\n", printer->out);
	free(printer->state);
	printer->state = NULL;
}

static void print_phrases(struct printer *printer, const char *line)
{
	fputs("<p class=\"phrases\">", html_markup(printer));
	while (*line) {
		const char *end = strstr(line, PHRASE_GAP) ? strstr(line, PHRASE_GAP) : strchr(line, '\0');

		fputs("<span>", printer->out);
		print_cell(printer, cell_format("%.*s", (int)(end - line), line));
		fputs("</span> ", printer->out);
		line = end + strspn(end, " ");
	}
	fputs("</p>\n", printer->out);
}

/* A line that is indented, such as a frame of a stack, keeps its layout. */
static void print_text(struct printer *printer, const char *line)
{
	if (!*line)
		html_markup(printer);
	else if (*line != ' ' && strstr(line, PHRASE_GAP))
		print_phrases(printer, line);
	else
		html_print_element(printer, *line == ' ' ? "pre" : "p", line);
}

static bool is_shown(const struct printer *printer, const struct table_column *column)
{
	return column->spec->drawing == DRAW_VALUE &&
	       !(column->spec->has_arguments && printer_hides_arguments(printer));
}

static void print_titles(struct printer *printer, const struct table_columns *columns)
{
	FILE *out = html_markup(printer);

	((struct html *)printer->state)->has_table = true;
	fputs("<div class=\"table\" tabindex=\"0\"><table><thead><tr>", out);
	for (const struct table_column *column = columns->items; column < columns->items + columns->count; column++) {
		if (!is_shown(printer, column))
			continue;
		fputs(column->unit == UNIT_TEXT ? "<th class=\"text\" title=\"" : "<th title=\"", out);
		markup_print_text(out, column->help ? column->help : "");
		fputs("\">", out);
		markup_print_text(out, column->title);
		fputs("</th>", out);
	}
	fputs("</tr></thead><tbody>\n", out);
}

/* A number also has its value, for sorting, and a percentage has a bar. */
static void print_data(struct printer *printer, const struct table_column *column, struct cell cell)
{
	FILE *out = printer->out;
	bool has_value = cell.kind == CELL_NUMBER && count_is_known(cell.count) && isfinite(cell.count.number);
	bool is_percent = cell.unit == UNIT_PERCENT || cell.unit == UNIT_SHARE;
	double value = cell.count.number;
	char text[CELL_TEXT_SIZE];

	printer_hide_folder(printer, &cell);
	cell_to_text(cell, text, sizeof text);
	fputs(column->unit != UNIT_TEXT          ? "<td"
	      : text_width(text) > WRAPPED_WIDTH ? "<td class=\"text long\""
	                                         : "<td class=\"text\"",
	      out);
	if (has_value)
		fprintf(out, " data-value=\"%.13g\"", value);
	if (has_value && is_percent && value >= 1)
		fprintf(out, " style=\"--bar:%.0f%%\"", fmin(value, 100));
	fputc('>', out);
	bool is_cut = text_width(text) > CELL_WIDTH;

	text[text_fit(text, CELL_WIDTH)] = '\0';
	markup_print_text(out, text);
	fputs(is_cut ? "…</td>" : "</td>", out);
}

static void print_row(struct printer *printer, const struct table_columns *columns, const void *row)
{
	struct html *html = printer->state;

	if (!html->has_table) /* Prose has interrupted the table. */
		print_titles(printer, columns);
	if (++html->rows > HTML_TABLE_ROWS)
		return;
	fprintf(printer->out, *html->row_id ? "<tr id=\"%s\">" : "<tr>", html->row_id);
	*html->row_id = '\0';
	for (const struct table_column *column = columns->items; column < columns->items + columns->count; column++)
		if (is_shown(printer, column))
			print_data(printer, column, table_read(column, row));
	fputs("</tr>\n", printer->out);
}

static void print_flame_graph(struct printer *printer, const struct profile *profile, const struct profile_query *query)
{
	struct flame_graph graph;

	flame_graph_build(&graph, profile, query);
	fputs("<div class=\"flame-graph\">", html_markup(printer));
	flame_graph_print_controls(printer->out);
	fputs("<div class=\"flame-window\">", printer->out);
	flame_graph_print(&graph, printer->out, 0);
	fputs("</div></div>\n", printer->out);
	VECTOR_EACH (const char, note, &graph.notes)
		html_print_element(printer, "p class=\"note\"", note);
	flame_graph_free(&graph);
}

const struct format html_format = {
	.name = "html",
	.audience = AUDIENCE_TEXT,
	.start = start,
	.text = print_text,
	.titles = print_titles,
	.row = print_row,
	.profile = print_flame_graph,
	.finish = finish,
	.suffix = ".html",
	.document = DOCUMENT_PAGE,
};
