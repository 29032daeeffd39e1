/* Long C++ and Rust names, made short enough to read. */
#pragma once

#include <stddef.h>

/* Without its template arguments and parameters. */
void brief_empty_brackets(const char *name, char *brief, size_t size);
/* Does that if the name is wider than `width`, and then drops scopes from the front. It may still be too wide. */
void brief_name(const char *name, int width, char *brief, size_t size);
