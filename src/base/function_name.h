/* Long C++ and Rust names, made short enough to read. */
#pragma once

#include <stddef.h>

/* Without its template arguments and parameters. */
void function_name_strip_arguments(const char *name, char *shortened, size_t size);
/* Does that if the name is wider than `width`, and then drops scopes from the front. It may still be too wide. */
void function_name_shorten(const char *name, int width, char *shortened, size_t size);
/* How well what a user typed names a function: 3 in full, 2 but for arguments and parameters, 1 but for scopes too. */
int function_name_match_rank(const char *name, const char *typed);
