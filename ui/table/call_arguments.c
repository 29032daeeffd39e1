#include "ui/table/call_arguments.h"

#include <inttypes.h>
#include <stdlib.h>

#include "src/base/text.h"

/* A raw register beyond this is more likely an address than a number. */
static const int64_t largest_plain_register = 1 << 24;

size_t call_arguments_next(const struct call_detail *detail, size_t position)
{
	unsigned depth = detail->values.items[position].depth;

	while (++position < detail->values.count && detail->values.items[position].depth > depth)
		;
	return position;
}

/* Appends the values of one depth from `position` up to `end`, with their names. */
static void append_list(const struct call_detail *detail, size_t position, size_t end, char *text, size_t size)
{
	for (size_t i = position; i < end; i = call_arguments_next(detail, i)) {
		text_append(text, size, "%s%s=", i > position ? ", " : "", detail->values.items[i].name);
		call_arguments_append(detail, i, text, size);
	}
}

void call_arguments_append(const struct call_detail *detail, size_t position, char *text, size_t size)
{
	const struct call_value *value = &detail->values.items[position];
	int64_t number = strtoll(value->text, NULL, 10);

	if (value->kind == CALL_VALUE_STRUCT) {
		text_append(text, size, "{");
		append_list(detail, position + 1, call_arguments_next(detail, position), text, size);
		text_append(text, size, "}");
	} else if (value->kind == CALL_VALUE_REGISTER &&
	           (number > largest_plain_register || number < -largest_plain_register)) {
		text_append(text, size, "0x%" PRIx64, (uint64_t)number);
	} else {
		text_append(text, size, value->kind == CALL_VALUE_STRING ? "\"%s\"" : "%s",
		            value->kind == CALL_VALUE_UNKNOWN ? "?" : value->text);
	}
}

/* The position of the result, or the number of values if there is none. */
static size_t find_result(const struct call_detail *detail)
{
	size_t position = 0;

	while (position < detail->values.count && !detail->values.items[position].is_result)
		position = call_arguments_next(detail, position);
	return position;
}

void call_arguments_append_all(const struct call_detail *detail, bool of_result, char *text, size_t size)
{
	if (!of_result)
		append_list(detail, 0, find_result(detail), text, size);
	else if (find_result(detail) < detail->values.count)
		call_arguments_append(detail, find_result(detail), text, size);
}

static struct cell read_value(const struct call_detail *detail, size_t position);

static struct cell read_object(const struct call_detail *detail, size_t position, size_t end)
{
	struct cell object = { .kind = CELL_OBJECT };

	for (; position < end; position = call_arguments_next(detail, position))
		cell_add(&object, detail->values.items[position].name, read_value(detail, position));
	return object;
}

static struct cell read_value(const struct call_detail *detail, size_t position)
{
	const struct call_value *value = &detail->values.items[position];
	struct cell cell = cell_text(value->kind == CALL_VALUE_UNKNOWN ? NULL : value->text);

	if (value->kind == CALL_VALUE_STRUCT)
		return read_object(detail, position + 1, call_arguments_next(detail, position));
	if (value->kind == CALL_VALUE_BOOL)
		return cell_flag(*value->text == 't');
	cell.is_numeral = value->kind == CALL_VALUE_INTEGER || value->kind == CALL_VALUE_REGISTER ||
	                  value->kind == CALL_VALUE_REAL;
	return cell;
}

struct cell call_arguments_read_all(const struct call_detail *detail)
{
	return read_object(detail, 0, find_result(detail));
}

struct cell call_arguments_read_result(const struct call_detail *detail)
{
	return find_result(detail) < detail->values.count ? read_value(detail, find_result(detail)) : cell_text(NULL);
}
