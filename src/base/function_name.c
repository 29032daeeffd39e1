#include "src/base/function_name.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>

#include "src/base/name_match.h"
#include "src/base/string_pool.h"
#include "src/base/text.h"

/* The length of an operator's name at `at`, such as operator<<, whose signs are not brackets; or 0. */
static size_t operator_length(const char *at)
{
	const char *signs = text_after(at, "operator");

	return !signs ? 0 : (size_t)(signs - at) + (text_after(signs, "()") ? 2 : strspn(signs, "<>=-"));
}

/* The position after the bracket that closes the one at `at`; or the end of a name that was cut short. */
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

/* A bracket that follows no name is kept, since it holds one: (anonymous namespace), or Rust's <Type as Trait>. */
void function_name_strip_arguments(const char *name, char *shortened, size_t size)
{
	bool follows_name = false;

	*shortened = '\0';
	for (const char *at = name; *at;) {
		size_t signs = operator_length(at);
		const char *end = follows_name && strchr("<(", *at) ? after_brackets(at) : NULL;

		if (end)
			text_append(shortened, size, "%s", *at == '<' ? "<>" : "()");
		else
			text_append(shortened, size, "%.*s", signs ? (int)signs : 1, at);
		follows_name = end || signs || !strchr(" :<(.", *at);
		at = end ? end : at + (signs ? signs : 1);
	}
}

/* Drops the return type and the packages of a Java name such as "int[] java.util.Map.keys()". */
static void drop_dotted_scopes(char *shortened, int width)
{
	char *arguments = strstr(shortened, "()");
	char *name = arguments ? memrchr(shortened, ' ', (size_t)(arguments - shortened)) : NULL;

	if (name && memchr(name, '.', (size_t)(arguments - name)) && text_width(shortened) > width)
		memmove(shortened, name + 1, strlen(name + 1) + 1);
	if (!strstr(shortened, "()"))
		return;
	for (char *dot; text_width(shortened) > width && (dot = strchr(shortened + 1, '.')) &&
	                !memchr(shortened, ' ', (size_t)(dot - shortened));)
		memmove(shortened, dot, strlen(dot) + 1);
}

/* What follows the import path in a Go name, or the packages in a Java name such as "java.util.Map.get"; or all of it.
 */
static const char *after_packages(const char *name)
{
	size_t length = strspn(name, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_.-/%");
	const char *slash = isalpha((unsigned char)*name) ? memrchr(name, '/', length) : NULL;
	const char *rest = name;

	if (slash)
		return memchr(slash, '.', (size_t)(name + length - slash)) ? slash + 1 : name;
	while (islower((unsigned char)rest[rest > name]) &&
	       (rest = memchr(rest + 1, '.', (size_t)(name + length - rest - 1))))
		if (isupper((unsigned char)rest[1]))
			return strchr(rest + 1, '.') && !strchr(name, '(') ? rest : name;
	return name;
}

void function_name_shorten(const char *name, int width, char *shortened, size_t size)
{
	snprintf(shortened, size, "%s", name);
	if (text_width(name) <= width)
		return;
	name = after_packages(name);
	snprintf(shortened, size, "%s", name);
	if (text_width(name) <= width)
		return;
	function_name_strip_arguments(name, shortened, size);
	for (char *scope; text_width(shortened) > width && *shortened && (scope = strstr(shortened + 1, "::"));)
		memmove(shortened, scope, strlen(scope) + 1);
	if (!strstr(shortened, "::"))
		drop_dotted_scopes(shortened, width);
}

int function_name_match_rank(const char *name, const char *typed)
{
	return name_match_rank(name, typed);
}
