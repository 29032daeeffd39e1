#include "src/base/function_name.h"

#include <stdio.h>
#include <string.h>

#include "src/base/string_pool.h"
#include "src/base/text.h"

/* How much of the text at `at` is an operator's name, whose signs are no brackets. */
static size_t operator_length(const char *at)
{
	const char *signs = text_after(at, "operator");

	return !signs ? 0 : (size_t)(signs - at) + (text_after(signs, "()") ? 2 : strspn(signs, "<>=-"));
}

/* Just after the bracket that closes the one at `at`; or the end of a name that was cut. */
static const char *after_brackets(const char *at)
{
	for (int depth = 0; *at; at++) {
		size_t signs = text_after(at, "->") ? 2 : operator_length(at);

		if (signs)
			at += signs - 1;
		else if ((depth += (*at == '<' || *at == '(') - (*at == '>' || *at == ')')) == 0)
			return at + 1;
	}
	return at;
}

/* A bracket that follows no name holds one: (anonymous namespace), or Rust's <Type as Trait>. */
void function_name_strip_arguments(const char *name, char *brief, size_t size)
{
	bool follows_name = false;

	*brief = '\0';
	for (const char *at = name; *at;) {
		size_t signs = operator_length(at);
		const char *end = follows_name && strchr("<(", *at) ? after_brackets(at) : NULL;

		if (end)
			text_append(brief, size, "%s", *at == '<' ? "<>" : "()");
		else
			text_append(brief, size, "%.*s", signs ? (int)signs : 1, at);
		follows_name = end || signs || !strchr(" :<(", *at);
		at = end ? end : at + (signs ? signs : 1);
	}
}

/* Java's names are as in "int[] java.util.Map.keys()". */
static void drop_dotted_scopes(char *brief, int width)
{
	char *arguments = strstr(brief, "()");
	char *name = arguments ? memrchr(brief, ' ', (size_t)(arguments - brief)) : NULL;

	if (name && memchr(name, '.', (size_t)(arguments - name)) && text_width(brief) > width)
		memmove(brief, name + 1, strlen(name + 1) + 1);
	if (!strstr(brief, "()"))
		return;
	for (char *dot;
	     text_width(brief) > width && (dot = strchr(brief + 1, '.')) && !memchr(brief, ' ', (size_t)(dot - brief));)
		memmove(brief, dot, strlen(dot) + 1);
}

void function_name_shorten(const char *name, int width, char *brief, size_t size)
{
	snprintf(brief, size, "%s", name);
	if (text_width(name) <= width)
		return;
	function_name_strip_arguments(name, brief, size);
	for (char *scope; text_width(brief) > width && *brief && (scope = strstr(brief + 1, "::"));)
		memmove(brief, scope, strlen(scope) + 1);
	if (!strstr(brief, "::"))
		drop_dotted_scopes(brief, width);
}

static bool starts_with_name(const char *text, const char *name)
{
	const char *rest = text_after(text, name);

	return rest && (!*rest || *rest == '(' || strcmp(rest, "<>") == 0 || text_after(rest, "<>("));
}

int function_name_match_rank(const char *name, const char *typed)
{
	char brief[NAME_SIZE];

	if (strcmp(name, typed) == 0)
		return 3;
	function_name_strip_arguments(name, brief, sizeof brief);
	if (starts_with_name(name, typed) || starts_with_name(brief, typed))
		return 2;
	for (const char *scope = brief; (scope = strstr(scope, "::"));)
		if (starts_with_name(scope += 2, typed))
			return 1;
	return 0;
}
