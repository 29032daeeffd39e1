/*
 * String helpers, and making untrusted text safe to print on a terminal. All text is UTF-8, whatever the user's locale.
 */
#pragma once

#include <stddef.h>
#include <stdint.h>
#include <wchar.h>

#include "src/base/vector.h"

/* Makes the C library decode UTF-8. Call once, before any thread starts. */
void text_init(void);

/* The next character of *text, which it advances; '?' for one that is invalid or could steer a terminal. */
wchar_t text_next(const char **text);

/* The columns that a character from text_next() takes. */
static inline int text_width_of(wchar_t c)
{
	return c <= '~' ? 1 : wcwidth(c);
}

/* Makes text printable: copies as many whole characters as fit, with '?' for each invalid or control character. */
void text_copy_clean(char *to, size_t size, const char *from);

/* The terminal cells that `text` takes. */
int text_width(const char *text);

/* The length in bytes of the longest start of `text` that takes at most `width` cells. */
size_t text_fit(const char *text, int width);

#define TEXT_SPACE " \t\r\n"

/* A copy of the first `length` bytes, without the white space around them. */
char *text_trimmed(const char *text, size_t length);
/* What follows `prefix`, in any letter case; NULL if the text does not start with it. */
const char *text_after(const char *text, const char *prefix);
/* The edit distance in bytes, where a swap of neighbours is one edit. A result above `limit` may be inexact. */
size_t text_distance(const char *a, const char *b, size_t limit);
/* A hash that is wide enough to stand for the text. It is the same in every run. */
uint64_t text_hash(const char *text);
/* Whether a vector of strings has this one, in any letter case. */
bool text_is_listed(const struct vector *texts, const char *wanted);

/* Adds to `items` copies of the parts of `list` between commas, without the white space around them. */
void text_split_list(const char *list, struct vector *items);

/* Adds to the string in `buffer`, cutting at its size. */
void text_append(char *buffer, size_t size, const char *format, ...) __attribute__((format(printf, 3, 4)));
