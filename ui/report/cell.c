#include "ui/report/cell.h"

#include <stdlib.h>
#include <string.h>

#include "src/base/alloc.h"
#include "ui/report/record.h"

void cell_write_text(FILE *out, const char *text)
{
	bool quoted = strpbrk(text, ",\";") != NULL;
	const char *first = text + strspn(text, " ");

	fputs(quoted ? "\"" : "", out);
	if (*first && strchr("=+-@", *first)) /* A spreadsheet would run it as a formula. */
		fputc('\'', out);
	for (; *text; text++) {
		if (*text == '"')
			fputc('"', out);
		fputc(*text, out);
	}
	fputs(quoted ? "\"" : "", out);
}

static void write_list(FILE *out, const json_t *strings)
{
	char *text = NULL;
	size_t size = 0;
	FILE *joined = alloc_check(open_memstream(&text, &size));

	for (size_t i = 0; i < json_array_size(strings); i++)
		fprintf(joined, "%s%s", i ? " " : "", json_string_value(json_array_get(strings, i)));
	fclose(joined);
	cell_write_text(out, text);
	free(text);
}

void cell_write(FILE *out, const json_t *value)
{
	if (json_is_string(value))
		cell_write_text(out, json_string_value(value));
	else if (json_is_array(value))
		write_list(out, value);
	else if (value && !json_is_null(value))
		record_write(out, value);
}
