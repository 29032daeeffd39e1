/* Growing arrays of values. Zeroed means empty; free() the items. Pushing moves them. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#define ARRAY(type)                                                                                                    \
	struct {                                                                                                       \
		type *items; /* NOLINT(bugprone-macro-parentheses) */                                                  \
		size_t count, capacity;                                                                                \
	}

/* The value must not read the array. */
#define ARRAY_PUSH(array, ...)                                                                                         \
	((array)->items = array_reserve((array)->items, (array)->count, &(array)->capacity, sizeof *(array)->items),   \
	 (array)->items[(array)->count++] = (__VA_ARGS__))

/* Gives the copy of an array items of its own. */
#define ARRAY_UNSHARE(array)                                                                                           \
	((array)->items = array_copy((array)->items, (array)->capacity = (array)->count, sizeof *(array)->items))

#define ARRAY_SORT(array, compare) array_sort((array)->items, (array)->count, sizeof *(array)->items, compare)

/* For comparison functions: -1, 0 or 1. */
#define ORDER(a, b) (((a) > (b)) - ((a) < (b)))

void *array_reserve(void *items, size_t count, size_t *capacity, size_t size) __attribute__((returns_nonnull));
void *array_copy(const void *items, size_t count, size_t size);
void array_sort(void *items, size_t count, size_t size, int (*compare)(const void *, const void *));
/* How many items begin at or below `key`. Each starts with a uint64_t, by which they are sorted. */
size_t array_upper_bound(const void *items, size_t count, size_t size, uint64_t key);
