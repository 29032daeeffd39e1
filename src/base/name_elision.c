#include "src/base/name_elision.h"

#include <stdbool.h>
#include <string.h>

#include "src/base/text.h"

/* The length of what is no bracket although it may look like one, such as operator<< or ->; otherwise 0. */
static size_t signs_length(const char *at)
{
	const char *signs = *at == 'o' ? text_after(at, "operator") : NULL;

	if (signs)
		return (size_t)(signs - at) + (text_after(signs, "()") ? 2 : strspn(signs, "<>=-"));
	return at[0] == '-' && at[1] == '>' ? 2 : 0;
}

/* Appends the list that opens at `open`, with as many whole items as fit into `room`. Returns what follows the list. */
static const char *append_list(const char *open, size_t room, char *fitted, size_t size)
{
	const char *kept_end = open + 1;
	const char *at = open;
	int depth = 0;

	do {
		size_t signs = signs_length(at);

		depth += signs ? 0 : (*at == '<' || *at == '(') - (*at == '>' || *at == ')');
		at += signs ? signs : 1;
		if (depth == 1 && at[-1] == ' ' && at[-2] == ',' && (size_t)(at - open) <= room)
			kept_end = at;
	} while (*at && depth > 0);
	if ((size_t)(at - open) <= room + strlen("(anonymous namespace)"))
		text_append(fitted, size, "%.*s", (int)(at - open), open);
	else
		text_append(fitted, size, "%.*s...%c", (int)(kept_end - open), open, *open == '<' ? '>' : ')');
	return at;
}

/* False if the result had to be cut. */
static bool elide(const char *name, size_t room, char *fitted, size_t size)
{
	const char *at = name;

	*fitted = '\0';
	while (*at && strlen(fitted) + 1 < size) {
		size_t length = signs_length(at);

		/* The bracket that begins Rust's <Type as Trait> holds names, and is no list. */
		if (*at == '(' || (*at == '<' && at > name)) {
			at = append_list(at, room, fitted, size);
		} else {
			text_append(fitted, size, "%.*s", length ? (int)length : 1, at);
			at += length ? length : 1;
		}
	}
	return strlen(fitted) + 1 < size;
}

void name_elision_fit(const char *name, char *fitted, size_t size)
{
	if (strlen(name) < size) {
		strcpy(fitted, name);
		return;
	}
	for (size_t room = size * 3 / 4; !elide(name, room, fitted, size) && room > 0;)
		room /= 2;
}
