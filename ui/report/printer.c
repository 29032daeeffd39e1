#include "ui/report/printer.h"

#include <ctype.h>
#include <limits.h>
#include <stdarg.h>
#include <string.h>
#include <unistd.h>

#include "src/base/text.h"
#include "ui/report/formats/terminal.h"
#include "ui/report/prose.h"
#include "ui/report/run_title.h"

bool printer_is_for_people(const struct printer *printer)
{
	return printer->format->audience & AUDIENCE_PEOPLE;
}

void printer_fit(struct printer *printer, int fd)
{
	int width = printer->width || printer->format == format_list[0] ? prose_terminal_width(fd) : 0;

	if (!width)
		return;
	printer->format = &terminal_format;
	printer->width = width;
}

void printer_flush(struct printer *printer)
{
	if (printer->format->flush)
		printer->format->flush(printer);
}

void printer_start(struct printer *printer, const struct table_columns *tables, size_t count)
{
	if (printer->format->start)
		printer->format->start(printer, tables, count);
}

void printer_finish(struct printer *printer)
{
	if (printer->format->finish)
		printer->format->finish(printer);
}

void printer_text(struct printer *printer, const char *format, ...)
{
	char line[CELL_TEXT_SIZE];
	char clean[sizeof line];
	va_list arguments;

	if (!printer->format->text)
		return;
	va_start(arguments, format);
	vsnprintf(line, sizeof line, format, arguments);
	va_end(arguments);
	struct cell cell = cell_text(line);

	printer_hide_folder(printer, &cell);
	cell_to_text(cell, clean, sizeof clean);
	printer->format->text(printer, clean);
}

void printer_command(struct printer *printer, const char *prefix, const char *command)
{
	int width = printer->width;

	printer_flush(printer);
	printer->width = 0;
	printer_text(printer, "%s%s", prefix, command);
	printer->width = width;
}

void printer_blank_line(struct printer *printer)
{
	printer_text(printer, "%s", "");
}

void printer_phrase_line(struct printer *printer, const char *line)
{
	while (printer->width && text_width(line) > printer->width) {
		const char *end = NULL;

		for (const char *gap = line; (gap = strstr(gap, "  ")); gap += strspn(gap, " "))
			end = !end || (size_t)(gap - line) <= text_fit(line, printer->width) ? gap : end;
		if (!end)
			break;
		printer_text(printer, "%.*s", (int)(end - line), line);
		line = end + strspn(end, " ");
	}
	printer_text(printer, "%s", line);
}

void printer_phrases(struct printer *printer, const char *prefix, struct vector *phrases)
{
	char line[CELL_TEXT_SIZE] = "";

	VECTOR_EACH (const char, phrase, phrases)
		text_append(line, sizeof line, "%s%s", phrase_index ? "   " : prefix, phrase);
	printer_phrase_line(printer, line);
	vector_free_items(phrases);
}

void printer_date(struct printer *printer, double unix_seconds)
{
	char date[sizeof printer->date];

	run_title_date(date, unix_seconds);
	if (strcmp(date, printer->date) != 0)
		printer_text(printer, "date: %s", date);
	memcpy(printer->date, date, sizeof date);
}

bool printer_hides_arguments(const struct printer *printer)
{
	return printer->format->document && !printer->with_arguments;
}

static bool is_in_name(char letter)
{
	return letter && (isalnum((unsigned char)letter) || strchr("_-~", letter) || (unsigned char)letter > '~');
}

static void replace_folder(struct cell *cell, const char *folder)
{
	char text[CELL_TEXT_SIZE] = "";
	const char *rest = cell->text;

	for (const char *found = NULL; (found = strstr(rest, folder)); rest = found + strlen(folder)) {
		bool is_whole = (found == cell->text || !is_in_name(found[-1])) && !is_in_name(found[strlen(folder)]);

		text_append(text, sizeof text, "%.*s%s", (int)(found - rest), rest, is_whole ? "." : folder);
	}
	if (rest == cell->text)
		return;
	struct cell replaced = cell_format("%s%s", text, rest);

	replaced.name = cell->name;
	cell_free(cell);
	*cell = replaced;
}

void printer_hide_folder(const struct printer *printer, struct cell *cell)
{
	char folder[PATH_MAX];

	if (!printer_hides_arguments(printer))
		return;
	if (cell->text && strchr(cell->text, '/') && getcwd(folder, sizeof folder) && folder[1])
		replace_folder(cell, folder);
	for (size_t i = 0; i < cell->parts.count; i++)
		printer_hide_folder(printer, &cell->parts.items[i]);
}

void printer_titles(struct printer *printer, const struct table_columns *columns)
{
	if (printer->format->titles && columns->count)
		printer->format->titles(printer, columns);
}

void printer_row(struct printer *printer, const struct table_columns *columns, const void *row)
{
	if (printer->format->row && columns->count)
		printer->format->row(printer, columns, row);
}

bool printer_record(struct printer *printer, const struct table *table, const void *row)
{
	struct table_columns columns;

	table_columns_make(&columns, table, (struct table_options){ .audience = printer->format->audience });
	printer_row(printer, &columns, row);
	return columns.count > 0;
}
