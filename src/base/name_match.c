#include "src/base/name_match.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>

#include "src/base/alloc.h"
#include "src/base/name_syntax.h"
#include "src/base/string_pool.h"

enum {
	MAX_DEPTH = 5 /* Types that are nested deeper than this must be spelled as the name has them. */
};

/* How much of a name's path the typed one has. */
enum path_match {
	PATH_DIFFERS,
	PATH_SKIPS_MODULES, /* As when a Rust crate exports an inner module's function. */
	PATH_ENDS_ALIKE,
	PATH_LACKS_IMPLIED, /* It lacks only scopes that programmers do not write. */
	PATH_WHOLE,
};

struct comparison {
	int depth;
	bool is_rust; /* Or at least, it has no parameters to show that it is C++. */
	bool is_loose; /* Set if the match is no more than possible, so that a certain one should go first. */
};

/* A C++ parameter or an argument of a template, as far as it tells overloads and instances apart. */
struct type {
	char base[NAME_SIZE];
	char signs[8]; /* The stars and ampersands. */
	bool is_const;
};

static bool is_among(struct text_span word, const char *words)
{
	size_t length = (size_t)(word.end - word.start);

	for (const char *end; (end = strchr(words, ' ')); words = end + 1)
		if ((size_t)(end - words) == length && memcmp(words, word.start, length) == 0)
			return true;
	return false;
}

static bool contains(struct text_span text, const char *wanted)
{
	return memmem(text.start, (size_t)(text.end - text.start), wanted, strlen(wanted));
}

static bool is_same_but_for_spaces(struct text_span a, struct text_span b)
{
	for (;; a.start++, b.start++) {
		a = name_syntax_trim(a);
		b = name_syntax_trim(b);
		if (a.start == a.end || b.start == b.end || *a.start != *b.start)
			return a.start == a.end && b.start == b.end;
	}
}

static size_t identifier_length(struct text_span text)
{
	const char *at = text.start;

	while (at < text.end && (isalnum((unsigned char)*at) || *at == '_'))
		at++;
	return (size_t)(at - text.start);
}

/* Replaces a well-known typedef, or another spelling of a built-in type, by what a demangler prints. */
static void expand_alias(char base[NAME_SIZE])
{
	static const char *const aliases[][2] = {
		{ "size_t", "unsigned long" },    { "ssize_t", "long" },
		{ "ptrdiff_t", "long" },          { "off_t", "long" },
		{ "uintptr_t", "unsigned long" }, { "intptr_t", "long" },
		{ "uint64_t", "unsigned long" },  { "int64_t", "long" },
		{ "uint32_t", "unsigned int" },   { "int32_t", "int" },
		{ "uint16_t", "unsigned short" }, { "int16_t", "short" },
		{ "uint8_t", "unsigned char" },   { "int8_t", "signed char" },
		{ "unsigned", "unsigned int" },   { "long int", "long" },
		{ "short int", "short" },         { "unsigned long int", "unsigned long" },
		{ "long long int", "long long" }, { "long unsigned int", "unsigned long" },
	};
	const char *bare = strncmp(base, "std::", strlen("std::")) == 0 ? base + strlen("std::") : base;

	for (size_t i = 0; i < COUNT_OF(aliases); i++) {
		if (strcmp(bare, aliases[i][0]) == 0) {
			snprintf(base, NAME_SIZE, "%s", aliases[i][1]);
			return;
		}
	}
}

/* Go names an instance of generic code by the shapes of its types, as in go.shape.int_0. */
static struct text_span without_shape(struct text_span text)
{
	const size_t length = strlen("go.shape.");

	if ((size_t)(text.end - text.start) <= length + 2 || memcmp(text.start, "go.shape.", length) != 0)
		return text;
	bool is_numbered = text.end[-2] == '_' && isdigit((unsigned char)text.end[-1]);

	return (struct text_span){ text.start + length, text.end - (is_numbered ? 2 : 0) };
}

/* Reads "const char *text" and "char const*" alike. A word after a complete type is the parameter's name. */
static void read_type(struct text_span text, struct type *type)
{
	static const char built_in[] = "int long short char double unsigned signed __int128 ";
	size_t signs = 0;
	size_t length = 0;

	memset(type->signs, 0, sizeof type->signs);
	type->is_const = false;
	*type->base = '\0';
	for (text = without_shape(text); text.start < text.end; text = name_syntax_trim(text)) {
		struct text_span word = { text.start, name_syntax_find(text, " ") };

		word.end = name_syntax_find((struct text_span){ word.start, name_syntax_find(word, "*") }, "&");
		if (word.start == word.end) {
			if (signs + 1 < sizeof type->signs)
				type->signs[signs++] = *word.start;
			word.end++;
		} else if (name_syntax_is(word, "const")) {
			type->is_const |= !signs || !length;
		} else if (!is_among(word, "volatile struct class enum typename ") &&
		           (!length || is_among(word, built_in) || !identifier_length(word) ||
		            strcmp(type->base, "mut") == 0 || strcmp(type->base, "dyn") == 0) &&
		           length < NAME_SIZE) {
			length += (size_t)snprintf(type->base + length, NAME_SIZE - length, "%s%.*s", length ? " " : "",
			                           (int)(word.end - word.start), word.start);
		}
		text.start = word.end;
	}
	type->is_const &= signs > 0; /* That a copy is const is no part of a function's type. */
	expand_alias(type->base);
}

static enum path_match compare_paths(const struct name_syntax *name, const struct name_syntax *typed,
                                     struct comparison *comparison);

static bool is_same_type(struct text_span of_name, struct text_span of_typed, struct comparison *comparison)
{
	struct comparison inner = { comparison->depth + 1, .is_rust = comparison->is_rust };
	struct type types[2];
	struct name_syntax paths[2];

	of_name = name_syntax_trim(of_name);
	if (is_same_but_for_spaces(of_name, of_typed))
		return true;
	/* Rust's older mangling has the names of type parameters in place of the types. */
	if (comparison->is_rust && of_name.end - of_name.start == 1 && isupper((unsigned char)*of_name.start))
		return comparison->is_loose = true;
	if (inner.depth > MAX_DEPTH)
		return false;
	read_type(of_name, &types[0]);
	read_type(name_syntax_trim(of_typed), &types[1]);
	if (types[0].is_const != types[1].is_const || strcmp(types[0].signs, types[1].signs) != 0)
		return false;
	return is_same_but_for_spaces(name_syntax_span(types[0].base), name_syntax_span(types[1].base)) ||
	       (name_syntax_parse(name_syntax_span(types[0].base), NAME_BY_TYPE, &paths[0]) &&
	        name_syntax_parse(name_syntax_span(types[1].base), NAME_BY_TYPE, &paths[1]) &&
	        !paths[0].parts[paths[0].count - 1].parameters.start && compare_paths(&paths[0], &paths[1], &inner));
}

/* Compares lists of types between commas. With `may_end_early`, the typed list may leave out the last ones. */
static bool is_same_list(struct text_span of_name, struct text_span of_typed, bool may_end_early,
                         struct comparison *comparison)
{
	for (;;) {
		struct text_span first = { of_name.start, name_syntax_find(of_name, ",") };
		struct text_span second = { of_typed.start, name_syntax_find(of_typed, ",") };

		if (!is_same_type(first, second, comparison))
			return false;
		if (first.end == of_name.end || second.end == of_typed.end) {
			comparison->is_loose |= first.end != of_name.end;
			return second.end == of_typed.end && (may_end_early || first.end == of_name.end);
		}
		of_name.start = first.end + 1;
		of_typed.start = second.end + 1;
	}
}

/* Whether brackets are there but say nothing, as in a shortened name. */
static bool is_elided(struct text_span list)
{
	return is_among(name_syntax_trim(list), " ... ");
}

static bool has_same_arguments(const struct name_part *name, const struct name_part *typed,
                               struct comparison *comparison)
{
	if (!typed->arguments.start)
		return true;
	if (!name->arguments.start) /* Rust's older mangling leaves out those of a function. */
		return comparison->is_rust && (comparison->is_loose = true);
	return is_elided(typed->arguments) || is_elided(name->arguments) ||
	       is_same_list(name->arguments, typed->arguments, true, comparison);
}

static bool has_same_parameters(const struct name_part *name, const struct name_part *typed,
                                struct comparison *comparison)
{
	if (!typed->parameters.start || !name->parameters.start) /* Only C++ and Java have them in names. */
		return true;
	if (typed->is_const && !name->is_const)
		return false;
	bool has_none = name->parameters.start == name->parameters.end;

	comparison->is_loose |= typed->is_const != name->is_const;
	if (name_syntax_is(name_syntax_trim(typed->parameters), "void"))
		return has_none;
	if (!is_elided(typed->parameters))
		return is_same_list(name->parameters, typed->parameters, false, comparison);
	comparison->is_loose |= !has_none;
	return true;
}

static bool is_same_word(struct text_span name, struct text_span typed)
{
	static const char rust_library[] = "std core alloc ";
	const size_t basic = strlen("basic_");

	return is_same_but_for_spaces(name, typed) || (is_among(typed, rust_library) && is_among(name, rust_library)) ||
	       (name_syntax_is(typed, "{{closure}}") && contains(name, "{closure#")) ||
	       (is_among(name, "basic_string basic_string_view basic_ostream basic_istream ") &&
	        is_same_but_for_spaces((struct text_span){ name.start + basic, name.end }, typed));
}

static bool is_same_part(const struct name_part *name, const struct name_part *typed, struct comparison *comparison)
{
	struct comparison trial = *comparison;

	if (!is_same_word(name->word, typed->word) || !has_same_arguments(name, typed, &trial) ||
	    !has_same_parameters(name, typed, &trial))
		return false;
	comparison->is_loose = trial.is_loose || name->is_pointer != typed->is_pointer;
	return true;
}

/* Whether programmers leave this scope out: an inline or anonymous namespace, or the version of a Go module. */
static bool is_implied(const struct name_syntax *name, size_t index)
{
	struct text_span word = name->parts[index].word;

	return is_among(word, "__cxx11 __1 _V2 ") || name_syntax_is(word, "(anonymous namespace)") ||
	       (index == 0 && name_syntax_is(word, "main") && *word.end == '.') ||
	       (index > 0 && word.end - word.start > 1 && *word.start == 'v' && isdigit((unsigned char)word.start[1]));
}

static enum path_match lower_to(enum path_match match, enum path_match limit)
{
	return match < limit ? match : limit;
}

/* Goes from the innermost part outwards. */
static enum path_match compare_paths(const struct name_syntax *name, const struct name_syntax *typed,
                                     struct comparison *comparison)
{
	enum path_match match = PATH_WHOLE;
	size_t left = typed->count;

	for (size_t i = name->count; i-- > 0;) {
		const struct name_part *part = &name->parts[i];
		bool is_own_crate = i == 0 && left == 1 && typed->count > 1 &&
		                    name_syntax_is(typed->parts->word, "crate") &&
		                    !is_among(part->word, "std core alloc ");

		if (left && (is_own_crate || is_same_part(part, &typed->parts[left - 1], comparison)))
			left--;
		else if (left < typed->count && is_implied(name, i))
			match = lower_to(match, PATH_LACKS_IMPLIED);
		else if (!left)
			match = lower_to(match, PATH_ENDS_ALIKE);
		else if (left < typed->count && comparison->is_rust && islower((unsigned char)*part->word.start))
			match = PATH_SKIPS_MODULES;
		else
			return PATH_DIFFERS;
	}
	return left ? PATH_DIFFERS : match;
}

/* Copies a suffix as the symbol has it: " [clone .isra.0]" becomes ".isra.0". */
static void copy_suffix(struct text_span suffix, char plain[NAME_SIZE])
{
	size_t length = 0;

	for (const char *at = suffix.start; at < suffix.end && length + 1 < NAME_SIZE; at++) {
		if (strncmp(at, " [clone ", strlen(" [clone ")) == 0 && suffix.end - at > (ptrdiff_t)strlen(" [clone "))
			at += strlen(" [clone ") - 1;
		else if (*at != ']')
			plain[length++] = *at;
	}
	plain[length] = '\0';
}

/* 2 if the name has the typed suffix, 1 if it is a copy or a stub of what was typed, and 0 if it is another copy. */
static int compare_suffixes(struct text_span of_name, struct text_span of_typed)
{
	char name[NAME_SIZE];
	char typed[NAME_SIZE];

	copy_suffix(of_name, name);
	copy_suffix(of_typed, typed);
	size_t length = strlen(typed);

	if (strncmp(name, typed, length) == 0 && (!name[length] || (length && name[length] == '.')))
		return 2;
	return *typed != '.';
}

static enum path_match compare_by_any_route(const char *text, struct name_syntax *name, const struct name_syntax *typed,
                                            struct comparison *comparison)
{
	if (typed->trait.start)
		return name->trait.start && is_same_type(name->trait, typed->trait, comparison)
		               ? compare_paths(name, typed, comparison)
		               : PATH_DIFFERS;
	enum path_match match = compare_paths(name, typed, comparison);

	/* As in Rust itself, a type's own method goes before one of a trait. */
	comparison->is_loose |= name->trait.start && typed->count > name->count - name->owner_count;
	for (enum name_route route = NAME_BY_TRAIT; !match && name->owner_count && route <= NAME_BY_MODULE; route++)
		if (name_syntax_parse(name_syntax_span(text), route, name))
			match = lower_to(compare_paths(name, typed, comparison), PATH_ENDS_ALIKE);
	return match;
}

int name_match_rank(const char *name, const char *typed)
{
	struct name_syntax names[2];
	char whole[NAME_SIZE];

	if (strcmp(name, typed) == 0)
		return NAME_MATCH_EXACT;
	/* Shortening the name of a Rust method may have cut off the bracket that it began with. */
	if (typed[0] == ':' && *name_syntax_find(name_syntax_span(typed), ">::")) {
		snprintf(whole, sizeof whole, "<%s%s", strstr(typed, " for ") ? "impl " : "", typed);
		typed = whole;
	}
	if (strstr(name, "+0x") || !name_syntax_parse(name_syntax_span(name), NAME_BY_TYPE, &names[0]) ||
	    !name_syntax_parse(name_syntax_span(typed), NAME_BY_TYPE, &names[1]))
		return 0;
	struct comparison comparison = { .is_rust = strstr(name, "::") &&
		                                    !names[0].parts[names[0].count - 1].parameters.start };
	int suffix = compare_suffixes(names[0].suffix, names[1].suffix);
	enum path_match match = suffix ? compare_by_any_route(name, &names[0], &names[1], &comparison) : PATH_DIFFERS;
	bool is_original = suffix == 2 && !strstr(name, "thunk to ") == !strstr(typed, "thunk to ");

	return match ? NAME_MATCH_SCOPE_STEP * (int)match + 2 * is_original + !comparison.is_loose : 0;
}

bool name_match_is_version(const char *name, const char *typed)
{
	static const char *const cpus[] = { "sse",     "ssse",  "avx",  "evex", "erms", "fma",
		                            "generic", "asimd", "simd", "sve",  "mops", "zva" };
	size_t length = strlen(typed);

	if (strcmp(typed, "memcpy") == 0 && name_match_is_version(name, "memmove")) /* They share their code. */
		return true;
	if (strncmp(name, "__", 2) != 0 || strncmp(name + 2, typed, length) != 0 || name[2 + length] != '_')
		return false;
	for (size_t i = 0; i < COUNT_OF(cpus); i++)
		if (strncmp(name + 2 + length + 1, cpus[i], strlen(cpus[i])) == 0)
			return true;
	return false;
}

void name_match_word(const char *typed, char *word, size_t size)
{
	struct name_syntax name;
	struct text_span last = { typed, typed };

	if (name_syntax_parse(name_syntax_span(typed), NAME_BY_TYPE, &name))
		last = name.parts[name.count - 1].word;
	last.start += last.start < last.end && *last.start == '~';
	last.end = last.start + identifier_length(last);
	snprintf(word, size, "%.*s", name_syntax_is(last, "operator") ? 0 : (int)(last.end - last.start), last.start);
}

const char *name_match_after_module(const char *typed)
{
	const char *colon = strchr(typed, ':');
	const char *plus = strstr(typed, "+0x");

	return colon && colon[1] != ':' && !memchr(typed, '[', (size_t)(colon - typed)) ? colon + 1
	       : plus                                                                   ? plus + 1
	                                                                                : typed;
}

bool name_match_is_module(const char *file, const char *typed, size_t length)
{
	return strncmp(file, typed, length) == 0 && strchr(". ", file[length]);
}
