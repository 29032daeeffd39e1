#include "src/base/text.h"

#include <limits.h>
#include <locale.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <wctype.h>

#include "src/base/alloc.h"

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
		width += wcwidth(text_next(&text));
	return width;
}

size_t text_fit(const char *text, int width)
{
	const char *end = text;

	for (const char *next = text; *next; end = next) {
		width -= wcwidth(text_next(&next));
		if (width < 0)
			break;
	}
	return (size_t)(end - text);
}

void text_split_list(const char *list, struct vector *items)
{
	static const char white_space[] = " \t\r\n";

	do {
		list += strspn(list, white_space);
		size_t length = strcspn(list, ",");
		char *item = alloc_check(strndup(list, length));

		list += length;
		while (length > 0 && strchr(white_space, item[length - 1]))
			item[--length] = '\0';
		vector_push(items, item);
	} while (*list++);
}

void text_append(char *buffer, size_t size, const char *format, ...)
{
	size_t used = strlen(buffer);
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(buffer + used, size - used, format, arguments);
	va_end(arguments);
}
