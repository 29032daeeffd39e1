#include "src/base/text.h"

#include <limits.h>
#include <locale.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <wctype.h>

#include "src/base/alloc.h"
#include "src/base/u64.h"

void text_init(void)
{
	setlocale(LC_CTYPE, "C.UTF-8");
}

/* The C library calls these printable, but they reorder the text around them. */
static bool changes_direction(wchar_t c)
{
	return c == 0x061c || c == 0x200e || c == 0x200f || (c >= 0x202a && c <= 0x202e) ||
	       (c >= 0x2066 && c <= 0x2069);
}

wchar_t text_next(const char **text)
{
	mbstate_t state = { 0 };
	wchar_t c = (unsigned char)**text;

	if (c >= ' ' && c <= '~') {
		++*text;
		return c;
	}
	size_t length = mbrtowc(&c, *text, strnlen(*text, MB_LEN_MAX), &state);

	if (length == 0 || length > MB_LEN_MAX) {
		++*text;
		return L'?';
	}
	*text += length;
	return iswprint((wint_t)c) && !changes_direction(c) ? c : L'?';
}

void text_copy_clean(char *to, size_t size, const char *from)
{
	size_t used = 0;

	while (*from) {
		if (*from >= ' ' && *from <= '~' && used + 1 < size) {
			to[used++] = *from++;
			continue;
		}
		const char *start = from;
		bool replaced = text_next(&from) == L'?';
		size_t length = replaced ? 1 : (size_t)(from - start);

		if (used + length >= size)
			break;
		memcpy(to + used, replaced ? "?" : start, length);
		used += length;
	}
	to[used] = '\0';
}

int text_width(const char *text)
{
	int width = 0;

	while (*text)
		width += text_width_of(text_next(&text));
	return width;
}

size_t text_fit(const char *text, int width)
{
	const char *end = text;

	for (const char *next = text; *next; end = next) {
		width -= text_width_of(text_next(&next));
		if (width < 0)
			break;
	}
	return (size_t)(end - text);
}

char *text_trimmed(const char *text, size_t length)
{
	for (; length > 0 && strchr(TEXT_SPACE, *text); length--)
		text++;
	while (length > 0 && strchr(TEXT_SPACE, text[length - 1]))
		length--;
	return alloc_check(strndup(text, length));
}

void text_split_list(const char *list, struct vector *items)
{
	do {
		size_t length = strcspn(list, ",");

		vector_push(items, text_trimmed(list, length));
		list += length;
	} while (*list++);
}

const char *text_after(const char *text, const char *prefix)
{
	return strncasecmp(text, prefix, strlen(prefix)) == 0 ? text + strlen(prefix) : NULL;
}

size_t text_distance(const char *a, const char *b, size_t limit)
{
	size_t lengths[] = { strlen(a), strlen(b) };
	size_t width = lengths[1] + 1;

	if (lengths[0] > lengths[1] + limit || lengths[1] > lengths[0] + limit)
		return limit + 1;
	size_t *table = alloc_zeroed((lengths[0] + 1) * width, sizeof *table);

	for (size_t i = 0; i <= lengths[0]; i++) {
		for (size_t j = 0; j < width; j++) {
			size_t at = i * width + j;

			table[at] = i + j;
			if (i > 0 && j > 0)
				table[at] = min_u64(min_u64(table[at - 1], table[at - width]) + 1,
				                    table[at - width - 1] + (a[i - 1] != b[j - 1]));
			if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
				table[at] = min_u64(table[at], table[at - 2 * width - 2] + 1);
		}
	}
	size_t distance = table[lengths[0] * width + lengths[1]];

	free(table);
	return distance;
}

bool text_is_listed(const struct vector *texts, const char *wanted)
{
	VECTOR_EACH (const char, text, texts)
		if (strcasecmp(text, wanted) == 0)
			return true;
	return false;
}

void text_append(char *buffer, size_t size, const char *format, ...)
{
	size_t used = strlen(buffer);
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(buffer + used, size - used, format, arguments);
	va_end(arguments);
}

uint64_t text_hash(const char *text)
{
	const uint64_t multiplier = UINT64_C(0x9e3779b97f4a7c15);
	size_t left = strlen(text);
	uint64_t hash = multiplier + left;

	for (size_t taken = 0; left; text += taken, left -= taken) {
		uint64_t word = 0;

		taken = left < sizeof word ? left : sizeof word;
		memcpy(&word, text, taken);
		hash = (hash ^ word) * multiplier;
		hash = (hash ^ hash >> 32) * multiplier;
	}
	return hash;
}
