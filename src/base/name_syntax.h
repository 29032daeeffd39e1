/*
 * Takes apart the name of a function, a variable or a type, as a demangler prints it or as a programmer writes it in C,
 * C++, Rust, Go or Java. One grammar serves all of them. The results point into the text.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>

enum {
	MAX_NAME_PARTS = 24
};

/* A piece of a text. `start` is NULL if the piece is absent, as opposed to empty. */
struct text_span {
	const char *start, *end;
};

/* A namespace, module, package, type or function in a path such as a::B<int>::f(char) or net/http.(*Server).Serve. */
struct name_part {
	struct text_span word;
	struct text_span arguments, parameters; /* What is inside <> or [], and inside (). */
	bool is_const; /* The parameters are followed by "const". */
	bool is_pointer; /* It is the type of a pointer receiver in Go. */
};

/* The method of a Rust trait, m::<impl Trait for Type>::f or <Type as Trait>::f, can be reached by several paths. */
enum name_route {
	NAME_BY_TYPE,
	NAME_BY_TRAIT,
	NAME_BY_MODULE,
};

struct name_syntax {
	struct name_part parts[MAX_NAME_PARTS]; /* The outermost comes first. */
	size_t count;
	struct text_span trait;
	size_t owner_count; /* With a trait: how many of the parts name its type, the trait itself or the module. */
	/* What a compiler, a linker or a profile has added, such as ".isra.0", " [clone .cold]" or "@plt"; or empty. */
	struct text_span suffix;
};

struct text_span name_syntax_span(const char *text);
struct text_span name_syntax_trim(struct text_span text);
/* Whether a piece is this very text. */
bool name_syntax_is(struct text_span text, const char *wanted);
/* The first place outside all brackets where `wanted` stands; or the end of the text. */
const char *name_syntax_find(struct text_span text, const char *wanted);
/* False if the text is no name, or has too many parts. A return type before a function's name is passed over. */
bool name_syntax_parse(struct text_span text, enum name_route route, struct name_syntax *name);
