#include "src/base/name_syntax.h"

#include <ctype.h>
#include <string.h>

#include "src/base/alloc.h"

enum {
	MAX_NESTING = 4, /* Of types inside the brackets that a name begins with. */
	RUST_HASH_DIGITS = 16,
};

struct text_span name_syntax_span(const char *text)
{
	return (struct text_span){ text, text + strlen(text) };
}

struct text_span name_syntax_trim(struct text_span text)
{
	while (text.start < text.end && *text.start == ' ')
		text.start++;
	while (text.start < text.end && text.end[-1] == ' ')
		text.end--;
	return text;
}

/* What follows `prefix` at `at`; NULL if it does not stand there. */
static const char *after(const char *at, const char *end, const char *prefix)
{
	size_t length = strlen(prefix);

	return (size_t)(end - at) >= length && memcmp(at, prefix, length) == 0 ? at + length : NULL;
}

bool name_syntax_is(struct text_span text, const char *wanted)
{
	return text.start && after(text.start, text.end, wanted) == text.end;
}

static const char *skip(const char *at, const char *end, const char *set)
{
	while (at < end && strchr(set, *at))
		at++;
	return at;
}

static bool is_in_identifier(char c)
{
	return isalnum((unsigned char)c) || c == '_';
}

/* The end of a C++ operator's name at `at`, whose signs are no brackets; NULL if there is none. */
static const char *after_operator(struct text_span text, const char *at)
{
	const char *signs = at > text.start && is_in_identifier(at[-1]) ? NULL : after(at, text.end, "operator");

	if (!signs || signs == text.end || is_in_identifier(*signs) || strchr(":.", *signs))
		return NULL;
	signs = skip(signs, text.end, " ");
	if (after(signs, text.end, "()") || after(signs, text.end, "[]"))
		return signs + 2;
	const char *end = skip(signs, text.end, "<>=-+*/%^&|~!,");
	const char *parameters = memchr(signs, '(', (size_t)(text.end - signs));

	/* The name of a conversion, or of new or delete, goes up to the parameters. */
	return end > signs ? end : parameters ? parameters : text.end;
}

/* The position after one character, an operator's name, or a pair of brackets with all that is inside. */
static const char *step_over(struct text_span text, const char *at)
{
	int depth = 0;

	do {
		const char *signs = *at == 'o' ? after_operator(text, at) : after(at, text.end, "->");

		depth += signs ? 0 : (strchr("<([{", *at) != NULL) - (strchr(">)]}", *at) != NULL);
		at = signs ? signs : at + 1;
	} while (depth > 0 && at < text.end);
	return at;
}

const char *name_syntax_find(struct text_span text, const char *wanted)
{
	const char *at = text.start;

	while (at < text.end && !after(at, text.end, wanted))
		at = step_over(text, at);
	return at;
}

/* What is inside the brackets from `open` up to `end`. A name that was cut short lacks the closing one. */
static struct text_span inside(const char *open, const char *end)
{
	return (struct text_span){ open + 1, end - (end > open + 1 && strchr(">)]", end[-1])) };
}

static bool is_suffix(const char *at, const char *end)
{
	static const char *const kinds[] = { ".isra",       ".constprop",   ".cold", ".lto_priv",    ".llvm", ".__uniq",
		                             ".localalias", ".specialized", ".abi0", ".abiinternal", ".part" };
	const char *rest = *at == '.' ? skip(at + 1, end, "0123456789") : at;

	if (*at == '@' || after(at, end, " [clone ") || after(at, end, " (inlined)"))
		return true;
	if (rest > at + 1)
		return rest == end || *rest == '.';
	for (size_t i = 0; *at == '.' && i < COUNT_OF(kinds); i++) {
		rest = after(at, end, kinds[i]);
		/* In Go, main.part is an ordinary function. */
		if (rest && (rest == end ? strcmp(kinds[i], ".part") != 0
		                         : *rest == '.' && rest + 1 < end &&
		                                   (isdigit((unsigned char)rest[1]) || is_suffix(rest, end))))
			return true;
	}
	return false;
}

/* Where the name begins in a declaration such as "static char *f(int)". */
static const char *after_return_type(struct text_span text)
{
	const char *name = text.start;

	for (const char *at = text.start; at < text.end; at = step_over(text, at)) {
		const char *next = skip(at + 1, text.end, " ");
		bool is_scope = after(at, text.end, "(anonymous");

		if (after_operator(text, at) || (*at == '(' && !is_scope))
			return name;
		if (strchr(" *&", *at) && (!after(next, text.end, "(") || after(next, text.end, "(anonymous")))
			name = next;
	}
	return text.start;
}

static const char *after_separator(const char *at, const char *end)
{
	/* Go's linker escapes the dots in the last part of a package's path. */
	static const char *const separators[] = { "::", ".", "/", "%2e" };
	const char *next = NULL;

	for (size_t i = 0; !next && i < COUNT_OF(separators); i++)
		next = after(at, end, separators[i]);
	return next;
}

static const char *end_of_word(struct text_span text, const char *at)
{
	const char *end = after_operator(text, at);

	if (end)
		return end;
	if (strchr("<([{", *at)) /* As in (anonymous namespace), {lambda(int)#1} or the slice [T]. */
		return step_over(text, at);
	while (at < text.end && !strchr("<([", *at) && !after_separator(at, text.end))
		at++;
	return at;
}

/* Reads what follows a part's word. Returns where that ends. */
static const char *read_brackets(struct text_span text, const char *at, struct name_part *part)
{
	while ((at = skip(at, text.end, " ")) < text.end) {
		/* Rust puts :: before a function's arguments. */
		at += after(at, text.end, "::<") && !after(at, text.end, "::<impl ") ? 2 : 0;
		const char *end = step_over(text, at);

		if (*at == '(')
			part->parameters = inside(at, end);
		else if (strchr("<[", *at) && !after(at, text.end, "[abi:"))
			part->arguments = inside(at, end);
		else if (part->parameters.start && after(at, text.end, "const"))
			part->is_const = true;
		else if (*at != '[' && (!part->parameters.start || after_separator(at, text.end)))
			break;
		at = end;
	}
	return at;
}

static bool read_path(struct text_span text, enum name_route route, int depth, struct name_syntax *name);

/* Reads the inside of Rust's <Type>, <Type as Trait>, <impl Type> or <impl Trait for Type>. */
static bool read_implementation(struct text_span text, enum name_route route, int depth, struct name_syntax *name)
{
	const char *rest = after(text.start, text.end, "impl ");
	struct text_span type = { rest ? rest : text.start, text.end };
	const char *middle = name_syntax_find(type, rest ? " for " : " as ");

	if (middle < text.end && rest) {
		name->trait = (struct text_span){ rest, middle };
		type.start = middle + strlen(" for ");
	} else if (middle < text.end) {
		name->trait = (struct text_span){ middle + strlen(" as "), text.end };
		type.end = middle;
	}
	if (route != NAME_BY_MODULE) {
		name->count = 0;
		if (!read_path(route == NAME_BY_TRAIT && name->trait.start ? name->trait : type, NAME_BY_TYPE, depth,
		               name))
			return false;
	}
	name->owner_count = name->count;
	return true;
}

/* Reads the inside of Go's (*Type), (Type) or (name *Type). */
static bool read_receiver(struct text_span text, int depth, struct name_syntax *name)
{
	const char *space = name_syntax_find(text, " ");
	const char *type = skip(space < text.end ? space : text.start, text.end, " ");
	bool is_pointer = after(type, text.end, "*");

	if (!read_path((struct text_span){ type + is_pointer, text.end }, NAME_BY_TYPE, depth, name))
		return false;
	name->parts[name->count - 1].is_pointer = is_pointer;
	return true;
}

/* Adds at least one part. */
static bool read_path(struct text_span text, enum name_route route, int depth, struct name_syntax *name)
{
	const char *at = skip(text.start, text.end, " :.");

	while (at && at < text.end && depth < MAX_NESTING && name->count < MAX_NAME_PARTS) {
		const char *end = end_of_word(text, at);
		bool is_followed = end < text.end;

		if (*at == '<' && after(end, text.end, "::")) {
			at = read_implementation(inside(at, end), route, depth + 1, name) ? end + 2 : NULL;
		} else if (*at == '(' && is_followed && strchr(". ", *end)) {
			at = read_receiver(inside(at, end), depth + 1, name) ? end + 1 : NULL;
		} else {
			struct name_part *part = &name->parts[name->count++];

			*part = (struct name_part){ .word = name_syntax_trim((struct text_span){ at, end }) };
			end = read_brackets(text, end, part);
			if (end == text.end)
				return true;
			at = after_separator(end, text.end);
		}
	}
	return false;
}

static bool is_rust_hash(struct text_span word)
{
	return word.end - word.start == 1 + RUST_HASH_DIGITS && *word.start == 'h' &&
	       skip(word.start + 1, word.end, "0123456789abcdef") == word.end;
}

bool name_syntax_parse(struct text_span text, enum name_route route, struct name_syntax *name)
{
	text = name_syntax_trim(text);
	const char *suffix = text.start;
	const char *declared = after(text.start, text.end, "func ");

	while (suffix < text.end && (suffix == text.start || !is_suffix(suffix, text.end)))
		suffix = step_over(text, suffix);
	name->count = name->owner_count = 0;
	name->trait = (struct text_span){ 0 };
	name->suffix = (struct text_span){ suffix, text.end };
	text.end = suffix;
	text.start = declared && declared < suffix ? declared : after_return_type(text);
	if (!read_path(text, route, 0, name))
		return false;
	name->count -= name->count > 1 && is_rust_hash(name->parts[name->count - 1].word);
	return true;
}
