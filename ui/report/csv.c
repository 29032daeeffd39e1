/* CSV: the JSON records of tasks, flattened under one header. */
#include <string.h>

#include "src/base/alloc.h"
#include "src/base/text.h"
#include "ui/report/format.h"
#include "ui/report/record.h"

static const char *const fields[] = { "type",        "time",   "interval", "pid",       "tid",     "name",
	                              "user",        "state",  "threads",  "exited",    "cpu_pct", "wait_pct",
	                              "blocked_pct", "cpu_ns", "wait_ns",  "blocked_ns" };

enum {
	LIST_SIZE = EVENT_LIMIT * (EVENT_NAME_SIZE + 16)
};

static void write_text(FILE *out, const char *text)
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

static void write_value(FILE *out, const json_t *value)
{
	if (json_is_string(value))
		write_text(out, json_string_value(value));
	else if (value && !json_is_null(value))
		record_write(out, value);
	fputc(',', out);
}

static void write_header(FILE *out, const struct page *page)
{
	struct columns columns;

	for (size_t i = 0; i < COUNT_OF(fields); i++)
		fprintf(out, "%s,", fields[i]);
	columns_make(&columns, page->events, ANYWHERE);
	for (size_t i = 0; i < columns.count; i++) {
		if (!columns.items[i].type->title) {
			write_text(out, column_name(&columns.items[i]));
			fputc(',', out);
		}
	}
	fputs("coverage,estimated,scope\n", out);
}

static void write_qualifiers(FILE *out, const struct event_list *events, json_t *record)
{
	char coverage[LIST_SIZE] = "";
	char estimated[LIST_SIZE] = "";
	char scope[LIST_SIZE] = "";
	const json_t *names = json_object_get(record, "estimated");

	for (const struct event *event = events->events; event < events->events + events->count; event++) {
		const json_t *share = json_object_get(json_object_get(record, "coverage"), event->name);

		if (share)
			text_append(coverage, sizeof coverage, "%s%s=%g", *coverage ? " " : "", event->name,
			            json_real_value(share));
		if (event->scope != SCOPE_BOTH)
			text_append(scope, sizeof scope, "%s%s=%s", *scope ? " " : "", event->name,
			            event_scope_name(event->scope));
	}
	for (size_t i = 0; i < json_array_size(names); i++)
		text_append(estimated, sizeof estimated, "%s%s", i ? " " : "",
		            json_string_value(json_array_get(names, i)));
	write_text(out, coverage);
	fputc(',', out);
	write_text(out, estimated);
	fputc(',', out);
	write_text(out, scope);
}

static void write_line(FILE *out, const struct page *page, const struct line *line, enum mode mode)
{
	json_t *record = record_for_line(line, mode);
	struct columns columns;

	for (size_t i = 0; i < COUNT_OF(fields); i++)
		write_value(out, json_object_get(record, fields[i]));
	columns_make(&columns, page->events, ANYWHERE);
	for (size_t i = 0; i < columns.count; i++) {
		const struct column *column = &columns.items[i];

		if (!column->type->title)
			write_value(out, json_object_get(json_object_get(record, column->event ? "counts" : "metrics"),
			                                 column_name(column)));
	}
	write_qualifiers(out, page->events, record);
	fputc('\n', out);
	json_decref(record);
}

const struct format csv_format = { "csv", .start = write_header, .line = write_line };
