/*
 * CSV: the rows of all a report's tables under one header, which is the union of their fields. Each metric and each
 * event has a column of its own after the plain fields, and the qualifiers come last.
 */
#include <stdlib.h>
#include <string.h>

#include "src/base/alloc.h"
#include "src/base/text.h"
#include "ui/report/format.h"
#include "ui/report/formats/json.h"

enum {
	RANK_QUALIFIER = REPEAT_PER_EVENT + 1,
	JOINED_SIZE = 1 << 16, /* Holds the unit masks of any event. */
};

struct csv_field {
	const char *name;
	char *member; /* Owned: the name of an event or a metric in the object `name`; or NULL. */
};

struct csv_header {
	ARRAY(struct csv_field) fields;
};

static void print_text(FILE *out, const char *text)
{
	bool is_quoted = strpbrk(text, ",\";") != NULL;
	const char *first = text + strspn(text, " ");

	fputs(is_quoted ? "\"" : "", out);
	if (*first && strchr("=+-@", *first)) /* A spreadsheet would run it as a formula. */
		fputc('\'', out);
	for (; *text; text++) {
		if (*text == '"')
			fputc('"', out);
		fputc(*text, out);
	}
	fputs(is_quoted ? "\"" : "", out);
}

/* A list is its items with spaces between them, and an object likewise its members as NAME=VALUE. */
static void print_cell(FILE *out, const struct cell *cell)
{
	char joined[JOINED_SIZE];
	char clean[JOINED_SIZE];

	if ((count_is_known(cell->count) && cell->kind != CELL_NULL) || cell->is_numeral) {
		json_print_cell(out, cell);
		return;
	}
	*joined = '\0';
	for (size_t i = 0; i < cell->parts.count; i++) {
		const struct cell *part = &cell->parts.items[i];

		text_append(joined, sizeof joined, "%s%s%s", i ? " " : "", part->name ? part->name : "",
		            part->name ? "=" : "");
		if (part->text)
			text_append(joined, sizeof joined, "%s", part->text);
		else if (count_is_known(part->count))
			text_append(joined, sizeof joined, "%g", part->count.number);
	}
	text_copy_clean(clean, sizeof clean, cell->text ? cell->text : joined);
	print_text(out, clean);
}

/* The position of the first field with this name, or the number of fields if there is none. */
static size_t find_field(const struct csv_header *header, const char *name)
{
	size_t at = 0;

	while (at < header->fields.count && (!name || strcmp(header->fields.items[at].name, name) != 0))
		at++;
	return at;
}

static void add_field(struct csv_header *header, const struct table_column *column, const char *member)
{
	size_t at = find_field(header, column->spec->csv_before);
	struct csv_field field = { column->name, member ? alloc_string(member) : NULL };

	ARRAY_PUSH(&header->fields, field);
	memmove(&header->fields.items[at + 1], &header->fields.items[at],
	        (header->fields.count - 1 - at) * sizeof field);
	header->fields.items[at] = field;
}

static void add_column(struct csv_header *header, const struct table_column *column, int rank)
{
	const struct table_options *options = &column->options;

	if (rank != (column->spec->is_qualifier ? RANK_QUALIFIER : (int)column->spec->repeat) ||
	    find_field(header, column->name) < header->fields.count)
		return;
	if (rank == REPEAT_PER_METRIC) {
		VECTOR_EACH (const struct metric, metric, options->metrics)
			add_field(header, column, metric->name);
	} else if (rank == REPEAT_PER_EVENT) {
		for (size_t i = 0; i < event_list_originals(options->events); i++)
			add_field(header, column, options->events->events[i].name);
	} else {
		add_field(header, column, NULL);
	}
}

/* Whether a plain field has the name of a metric or an event, which is the one that keeps it. */
static bool is_name_taken(const struct csv_header *header, const struct csv_field *field)
{
	for (size_t i = 0; !field->member && i < header->fields.count; i++)
		if (header->fields.items[i].member && strcmp(header->fields.items[i].member, field->name) == 0)
			return true;
	return false;
}

static void start(struct printer *printer, const struct table_columns *tables, size_t count)
{
	struct csv_header *header = printer->state = alloc_zeroed(1, sizeof *header);

	for (int rank = 0; rank <= RANK_QUALIFIER; rank++)
		for (const struct table_columns *table = tables; table < tables + count; table++)
			for (size_t i = 0; i < table->count; i++)
				add_column(header, &table->items[i], rank);
	for (size_t i = 0; i < header->fields.count; i++) {
		const struct csv_field *field = &header->fields.items[i];

		fputs(is_name_taken(header, field) ? "pfmtop:" : "", printer->out);
		print_text(printer->out, field->member ? field->member : field->name);
		fputc(i + 1 < header->fields.count ? ',' : '\n', printer->out);
	}
}

static void print_row(struct printer *printer, const struct table_columns *columns, const void *row)
{
	const struct csv_header *header = printer->state;
	struct cell record = table_read_record(columns, row);

	for (size_t i = 0; i < header->fields.count; i++) {
		const struct csv_field *field = &header->fields.items[i];
		const struct cell *cell = cell_find(&record, field->name);

		if (field->member)
			cell = cell_find(cell, field->member);
		if (cell)
			print_cell(printer->out, cell);
		fputc(i + 1 < header->fields.count ? ',' : '\n', printer->out);
	}
	cell_free(&record);
}

static void finish(struct printer *printer)
{
	struct csv_header *header = printer->state;

	for (size_t i = 0; i < header->fields.count; i++)
		free(header->fields.items[i].member);
	free(header->fields.items);
	free(header);
}

const struct format csv_format = { "csv", AUDIENCE_CSV, start, .row = print_row, .finish = finish, .suffix = ".csv" };
