#include "src/store/sql_value.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "src/base/text.h"

enum {
	DIGITS = 21 /* The most that a number in a list takes, with its comma. */
};

static const double largest_real = 1e30;

/* 64-bit FNV-1a, a value at a time. */
static uint64_t mix(uint64_t hash, uint64_t value)
{
	hash = (hash ^ value) * UINT64_C(0x100000001b3);
	return hash ^ hash >> 32;
}

static uint64_t mix_real(uint64_t hash, double number)
{
	uint64_t bits = 0;

	if (!isnan(number) && number != 0)
		memcpy(&bits, &number, sizeof bits);
	return mix(hash, isnan(number) ? 1 : bits);
}

static uint64_t mix_text(uint64_t hash, const char *text)
{
	for (; text && *text; text++)
		hash = mix(hash, (unsigned char)*text);
	return mix(hash, 0);
}

uint32_t sql_value_checksum(const struct sql_value *values, size_t count)
{
	uint64_t hash = UINT64_C(0xcbf29ce484222325);

	for (const struct sql_value *value = values; value < values + count; value++)
		hash = value->kind == SQL_VALUE_TEXT   ? mix_text(hash, value->text)
		       : value->kind == SQL_VALUE_REAL ? mix_real(hash, value->real)
		                                       : mix(hash, (uint64_t)value->integer);
	return (uint32_t)hash & INT32_MAX;
}

enum sql_value_kind sql_value_kind_of(const struct sql_column *column)
{
	return column->type < SQL_REAL ? SQL_VALUE_INTEGER : column->type == SQL_REAL ? SQL_VALUE_REAL : SQL_VALUE_TEXT;
}

static int64_t integer_at(const struct sql_column *column, const void *at)
{
	if (column->size == sizeof(uint8_t))
		return *(const uint8_t *)at;
	if (column->size == sizeof(uint64_t))
		return *(const int64_t *)at;
	return column->type == SQL_SIGNED ? *(const int32_t *)at : (int64_t) * (const uint32_t *)at;
}

const char *sql_value_choice(const struct sql_column *column, size_t value)
{
	return *(const char *const *)((const char *)column->choices + value * column->choice_size);
}

static char *print_list(const uint64_t *numbers, size_t count)
{
	while (count > 0 && numbers[count - 1] == 0)
		count--;
	char *text = alloc_zeroed(count + 1, DIGITS);
	char *end = stpcpy(text, "[");

	for (size_t i = 0; i < count; i++)
		end += sprintf(end, i ? ",%" PRIu64 : "%" PRIu64, numbers[i]);
	*end = ']';
	return text;
}

struct sql_value sql_value_get(const struct sql_column *column, const void *row)
{
	const void *at = (const char *)row + column->offset;
	struct sql_value value = { .kind = sql_value_kind_of(column) };

	if (value.kind == SQL_VALUE_INTEGER)
		value.integer = integer_at(column, at);
	else if (value.kind == SQL_VALUE_REAL)
		value.real = *(const double *)at;
	else
		value.text = column->type == SQL_TEXT     ? at
		             : column->type == SQL_STRING ? *(const char *const *)at
		             : column->type == SQL_ENUM   ? sql_value_choice(column, (size_t)integer_at(column, at))
		                                          : print_list(at, column->size / sizeof(uint64_t));
	return value;
}

void sql_value_free(const struct sql_column *column, struct sql_value value)
{
	if (column->type == SQL_LIST)
		free((char *)value.text);
}

/* False if the value does not fit into the member. */
static bool set_integer(const struct sql_column *column, void *at, int64_t value)
{
	if (column->size == sizeof(uint8_t))
		*(uint8_t *)at = (uint8_t)(column->type == SQL_BOOL ? value != 0 : value);
	else if (column->size == sizeof(uint64_t))
		*(int64_t *)at = value;
	else
		*(uint32_t *)at = (uint32_t)value;
	return integer_at(column, at) == value;
}

static bool parse_list(const char *text, uint64_t *numbers, size_t count)
{
	char *end = NULL;

	memset(numbers, 0, count * sizeof *numbers);
	if (*text++ != '[')
		return false;
	for (size_t i = 0; i < count && *text && *text != ']'; i++, text = end + (*end == ','))
		numbers[i] = strtoull(text, &end, 10);
	return strcmp(text, "]") == 0;
}

static bool set_text(const struct sql_column *column, void *at, const char *text)
{
	if (column->type == SQL_LIST)
		return parse_list(text, at, column->size / sizeof(uint64_t));
	if (column->type == SQL_STRING)
		*(const char **)at = text;
	if (column->type == SQL_TEXT)
		text_copy_clean(at, column->size, text);
	for (size_t i = 0; i < column->choice_count; i++)
		if (sql_value_choice(column, i) && strcmp(sql_value_choice(column, i), text) == 0)
			return set_integer(column, at, (int64_t)i);
	return column->type != SQL_ENUM;
}

bool sql_value_set(const struct sql_column *column, void *row, struct sql_value value)
{
	void *at = (char *)row + column->offset;

	if (value.kind == SQL_VALUE_INTEGER)
		return set_integer(column, at, value.integer);
	if (value.kind == SQL_VALUE_TEXT)
		return set_text(column, at, value.text ? value.text : "");
	*(double *)at = value.real;
	return isnan(value.real) || fabs(value.real) < largest_real;
}

bool sql_value_equals(const struct sql_column *column, const void *row, const void *other_row)
{
	const void *a = (const char *)row + column->offset;
	const void *b = (const char *)other_row + column->offset;

	if (column->type != SQL_STRING)
		return (column->type == SQL_TEXT ? strcmp(a, b) : memcmp(a, b, column->size)) == 0;
	const char *first = *(const char *const *)a;
	const char *second = *(const char *const *)b;

	return first == second || (first && second && strcmp(first, second) == 0);
}
