#include "ui/table/cell.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "src/base/alloc.h"
#include "src/base/text.h"

struct cell cell_count(struct count count)
{
	return (struct cell){ CELL_NUMBER, .count = count };
}

struct cell cell_number(double exact)
{
	return cell_count(count_exact(exact, 0));
}

struct cell cell_flag(bool is_set)
{
	return (struct cell){ CELL_FLAG, .count = count_exact(is_set, 0) };
}

struct cell cell_text(const char *text)
{
	return (struct cell){ text ? CELL_TEXT : CELL_NULL, .text = text };
}

struct cell cell_format(const char *format, ...)
{
	char *text = NULL;
	va_list arguments;

	va_start(arguments, format);
	text = alloc_check(vasprintf(&text, format, arguments) < 0 ? NULL : text);
	va_end(arguments);
	return (struct cell){ CELL_TEXT, .text = text, .owned_text = text };
}

struct cell cell_if(bool is_present, struct cell cell)
{
	if (!is_present)
		cell_free(&cell);
	return cell;
}

struct cell cell_or_null(bool applies, struct cell cell)
{
	cell = cell_if(applies, cell);
	return applies ? cell : cell_text(NULL);
}

void cell_free(struct cell *cell)
{
	for (size_t i = 0; i < cell->parts.count; i++)
		cell_free(&cell->parts.items[i]);
	free(cell->parts.items);
	free(cell->owned_text);
	*cell = (struct cell){ 0 };
}

void cell_add(struct cell *parent, const char *name, struct cell part)
{
	part.name = name;
	if (part.kind != CELL_ABSENT)
		ARRAY_PUSH(&parent->parts, part);
}

const struct cell *cell_find(const struct cell *object, const char *name)
{
	for (size_t i = 0; object && i < object->parts.count; i++)
		if (strcmp(object->parts.items[i].name, name) == 0)
			return &object->parts.items[i];
	return NULL;
}

void cell_to_text(struct cell cell, char *text, size_t size)
{
	char number[NUMBER_SIZE] = "";

	if (cell.kind == CELL_NUMBER)
		(cell.is_change ? number_format_change : number_format_count)(number, cell.count, cell.unit);
	else if (cell.kind == CELL_FLAG)
		strcpy(number, cell.count.number != 0 ? "yes" : "no");
	else if (cell.kind == CELL_UNKNOWN)
		strcpy(number, "-");
	text_copy_clean(text, size, cell.text ? cell.text : number);
	cell_free(&cell);
}

int cell_compare(const struct cell *a, const struct cell *b, bool ascending)
{
	bool a_has_value = a->text || count_is_known(a->count);
	bool b_has_value = b->text || count_is_known(b->count);

	if (!a_has_value || !b_has_value)
		return b_has_value - a_has_value;
	int order = a->kind == CELL_TEXT && b->kind == CELL_TEXT && a->text && b->text
	                    ? strcasecmp(a->text, b->text)
	                    : ORDER(a->count.number, b->count.number);

	return ascending ? order : -order;
}
