/*
 * Growing arrays of values of any type. Zeroed means empty; to dispose of one, free() its items. A push may move them.
 */
#pragma once

#include <stddef.h>
#include <stdint.h>

#define ARRAY(type)                                                                                                    \
	struct {                                                                                                       \
		type *items; /* NOLINT(bugprone-macro-parentheses) */                                                  \
		size_t count, capacity;                                                                                \
	}

/* Appends a value. The expression for the value must not read the array. */
#define ARRAY_PUSH(array, ...)                                                                                         \
	((array)->items = array_reserve((array)->items, (array)->count, &(array)->capacity, sizeof *(array)->items),   \
	 (array)->items[(array)->count++] = (__VA_ARGS__))

/* After an array has been copied by assignment, gives the copy items of its own. */
#define ARRAY_UNSHARE(array)                                                                                           \
	((array)->items = array_copy((array)->items, (array)->capacity = (array)->count, sizeof *(array)->items))

#define ARRAY_SORT(array, compare) array_sort((array)->items, (array)->count, sizeof *(array)->items, compare)

/* For comparison functions: -1, 0 or 1. */
#define ORDER(a, b) (((a) > (b)) - ((a) < (b)))

/* Returns `items`, reallocated if need be so that there is room for one more than `count`. */
void *array_reserve(void *items, size_t count, size_t *capacity, size_t size) __attribute__((returns_nonnull));
void *array_copy(const void *items, size_t count, size_t size);
void array_sort(void *items, size_t count, size_t size, int (*compare)(const void *, const void *));
/* Binary search: how many items have a key of at most `key`. They are sorted by their first member, a uint64_t. */
size_t array_upper_bound(const void *items, size_t count, size_t size, uint64_t key);
