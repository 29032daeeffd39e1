/* Long C++ and Rust names, made short enough to read. */
#pragma once

#include <stddef.h>

/* Without its template arguments and parameters. */
void brief_empty_brackets(const char *name, char *brief, size_t size);
/* Does that if the name is wider than `width`, and then drops scopes from the front. It may still be too wide. */
void brief_name(const char *name, int width, char *brief, size_t size);
/* How well what a user typed names a function: 3 in full, 2 but for arguments and parameters, 1 but for scopes too. */
int brief_likeness(const char *name, const char *typed);
