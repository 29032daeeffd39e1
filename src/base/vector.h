/* Growing lists of pointers (vector) and of task ids (id_list). Zeroed means empty. A vector does not own its items. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <sys/types.h>

struct vector {
	void **items;
	size_t count, capacity;
};

/* Runs the next statement with `type *item` for each item, including those pushed meanwhile. */
#define VECTOR_EACH(type, item, vector)                                                                                \
	for (size_t item##_index = 0, item##_once = 1; item##_once; item##_once = 0)                                   \
		for (type * item /* NOLINT(bugprone-macro-parentheses) */;                                             \
		     item##_index < (vector)->count && ((item) = (vector)->items[item##_index], true); item##_index++)

void vector_push(struct vector *vector, void *item);
/* Gives an empty vector room for exactly this many items. */
void vector_reserve(struct vector *vector, size_t capacity);
void vector_insert(struct vector *vector, size_t place, void *item);
void vector_unshift(struct vector *vector, void *item);
/* Removes and returns the first item; NULL if there is none. */
void *vector_shift(struct vector *vector);
void vector_remove_at(struct vector *vector, size_t place);
/* False if the item is not in the vector. */
bool vector_remove(struct vector *vector, const void *item);
void vector_free(struct vector *vector);
/* Frees the vector, and calls free() on each item. */
void vector_free_items(struct vector *vector);

struct id_list {
	pid_t *ids;
	size_t count, capacity;
};

void id_list_push(struct id_list *list, pid_t id);
void id_list_sort(struct id_list *list);
/* The list must be sorted. */
bool id_list_contains(const struct id_list *list, pid_t id);
void id_list_free(struct id_list *list);
