#include "ui/report/formats/json.h"

#include <errno.h>
#include <jansson.h>
#include <math.h>
#include <stdlib.h>

#include "src/base/alloc.h"
#include "src/base/text.h"
#include "ui/report/format.h"

static json_t *encode_number(double number, int decimals)
{
	if (decimals == 0 && fabs(number) < 0x1p63)
		return json_integer(llround(number));
	double scale = pow(10, decimals);

	return json_real(decimals == DECIMALS_ALL ? number : round(number * scale) / scale);
}

static json_t *encode_text(const char *text)
{
	char clean[CELL_TEXT_SIZE];

	text_copy_clean(clean, sizeof clean, text);
	return json_string(clean);
}

/* A number that would lose digits stays a string: an integer of 2^63 or more, or a real with over 15 digits. */
static json_t *encode_numeral(const char *text)
{
	char *end = NULL;

	errno = 0;
	long long integer = strtoll(text, &end, 10);

	if (!*end)
		return errno ? encode_text(text) : json_integer(integer);
	double real = strtod(text, NULL);
	char printed[NUMBER_SIZE];

	snprintf(printed, sizeof printed, "%.15g", real);
	return isfinite(real) && strtod(printed, NULL) == real ? json_real(real) : encode_text(text);
}

static json_t *encode(const struct cell *cell)
{
	if (cell->kind == CELL_TEXT)
		return cell->is_numeral ? encode_numeral(cell->text) : encode_text(cell->text);
	if (cell->kind == CELL_FLAG)
		return json_boolean(cell->count.number != 0);
	if (cell->kind == CELL_NUMBER && count_is_known(cell->count) && isfinite(cell->count.number))
		return encode_number(cell->count.number, cell->decimals);
	if (cell->kind != CELL_LIST && cell->kind != CELL_OBJECT)
		return json_null();
	json_t *parent = alloc_check(cell->kind == CELL_LIST ? json_array() : json_object());

	for (size_t i = 0; i < cell->parts.count; i++) {
		const struct cell *part = &cell->parts.items[i];

		if (cell->kind == CELL_LIST)
			json_array_append_new(parent, encode(part));
		else
			json_object_set_new(parent, part->name, encode(part));
	}
	return parent;
}

void json_print_cell(FILE *out, const struct cell *cell)
{
	json_t *value = encode(cell);
	/* json_dumpf() would call fwrite() for each token. */
	char *text = alloc_check(json_dumps(value, JSON_ENCODE_ANY | JSON_COMPACT | JSON_REAL_PRECISION(15)));

	fputs(text, out);
	free(text);
	json_decref(value);
}

static void print_row(struct printer *printer, const struct table_columns *columns, const void *row)
{
	struct cell record = table_read_record(columns, row);

	json_print_cell(printer->out, &record);
	fputc('\n', printer->out);
	cell_free(&record);
}

const struct format json_format = { "json", AUDIENCE_JSON, .row = print_row, .suffix = ".json",
	                            .other_suffix = ".jsonl" };
