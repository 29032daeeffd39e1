/*
 * Decides whether what a user has typed names a function or a variable, in the ways that programmers of C, C++, Rust,
 * Go and Java write names, and in the shortened forms that pfmtop shows.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>

enum {
	NAME_MATCH_SCOPE_STEP = 4, /* Ranks that differ by this much differ in how many scopes were given. */
	NAME_MATCH_EXACT = 64,
};

/*
 * How well `typed` names the demangled `name`: 0 if not at all, and otherwise up to NAME_MATCH_EXACT. A match with all
 * the scopes ranks above one without, and then a function ranks above a copy that the compiler has made of it. Leaving
 * out arguments or parameters costs nothing, so overloads and instances rank equally.
 */
int name_match_rank(const char *name, const char *typed);
/* Whether `name` is the C library's version for some CPU of the typed function, as __strlen_avx2 is of strlen. */
bool name_match_is_version(const char *name, const char *typed);
/* An identifier of `typed` that the mangled names of all its matches contain. It may be empty. */
void name_match_word(const char *typed, char *word, size_t size);
/* What follows "MODULE:" or "MODULE+" in the typed text, or all of it. */
const char *name_match_after_module(const char *typed);
/* Whether the first `length` bytes of `typed` name a module's file: "libc" means libc.so.6, but not libcap.so.2. */
bool name_match_is_module(const char *file, const char *typed, size_t length);
