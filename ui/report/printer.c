#include "ui/report/printer.h"

#include <stdarg.h>

#include "src/base/text.h"

bool printer_is_for_people(const struct printer *printer)
{
	return printer->format->audience & AUDIENCE_PEOPLE;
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
	text_copy_clean(clean, sizeof clean, line);
	printer->format->text(printer, clean);
}

void printer_blank_line(struct printer *printer)
{
	printer_text(printer, "%s", "");
}

void printer_phrases(struct printer *printer, const char *prefix, struct vector *phrases)
{
	char line[CELL_TEXT_SIZE] = "";

	VECTOR_EACH (const char, phrase, phrases)
		text_append(line, sizeof line, "%s%s", phrase_index ? "   " : prefix, phrase);
	printer_text(printer, "%s", line);
	vector_free_items(phrases);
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
