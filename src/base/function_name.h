/* Shortens demangled C++, Rust and Java function names, and matches them against what a user has typed. */
#pragma once

#include <stddef.h>

/* Empties the brackets of template arguments and parameters: f<int>(char) becomes f<>(). */
void function_name_strip_arguments(const char *name, char *shortened, size_t size);
/*
 * Strips the arguments of a name that is wider than `width`, and then drops scopes from its front. The result may still
 * be too wide.
 */
void function_name_shorten(const char *name, int width, char *shortened, size_t size);
/* As name_match_rank(). */
int function_name_match_rank(const char *name, const char *typed);
