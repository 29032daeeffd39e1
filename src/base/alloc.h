/* Allocation that cannot fail: running out of memory aborts the program. The caller frees the result with free(). */
#pragma once

#include <stddef.h>

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

/* Returns memory that a library has allocated, or aborts if that is NULL. */
void *alloc_check(void *memory) __attribute__((returns_nonnull));

void *alloc_zeroed(size_t count, size_t size) __attribute__((returns_nonnull));
void *alloc_resize(void *memory, size_t count, size_t size) __attribute__((returns_nonnull));
void *alloc_copy(const void *source, size_t size) __attribute__((returns_nonnull));
char *alloc_string(const char *text) __attribute__((returns_nonnull));
char *alloc_format(const char *format, ...) __attribute__((format(printf, 1, 2), returns_nonnull));
