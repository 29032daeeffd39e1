#include "src/base/vector.h"

#include <stdlib.h>
#include <string.h>

#include "src/base/alloc.h"
#include "src/base/array.h"

void vector_push(struct vector *vector, void *item)
{
	vector->items = array_reserve(vector->items, vector->count, &vector->capacity, sizeof item);
	vector->items[vector->count++] = item;
}

void vector_reserve(struct vector *vector, size_t capacity)
{
	if (capacity == 0)
		return;
	vector->items = alloc_resize(vector->items, capacity, sizeof *vector->items);
	vector->capacity = capacity;
}

void vector_insert(struct vector *vector, size_t place, void *item)
{
	vector_push(vector, item);
	memmove(vector->items + place + 1, vector->items + place, (vector->count - 1 - place) * sizeof item);
	vector->items[place] = item;
}

void vector_unshift(struct vector *vector, void *item)
{
	vector_insert(vector, 0, item);
}

void vector_remove_at(struct vector *vector, size_t place)
{
	memmove(vector->items + place, vector->items + place + 1, (--vector->count - place) * sizeof *vector->items);
}

void *vector_shift(struct vector *vector)
{
	if (vector->count == 0)
		return NULL;
	void *first = vector->items[0];

	vector_remove_at(vector, 0);
	return first;
}

bool vector_remove(struct vector *vector, const void *item)
{
	for (size_t i = 0; i < vector->count; i++) {
		if (vector->items[i] == item) {
			vector_remove_at(vector, i);
			return true;
		}
	}
	return false;
}

void vector_free(struct vector *vector)
{
	free(vector->items);
	*vector = (struct vector){ 0 };
}

void vector_free_items(struct vector *vector)
{
	for (size_t i = 0; i < vector->count; i++)
		free(vector->items[i]);
	vector_free(vector);
}

void id_list_push(struct id_list *list, pid_t id)
{
	list->ids = array_reserve(list->ids, list->count, &list->capacity, sizeof id);
	list->ids[list->count++] = id;
}

static int compare_ids(const void *a, const void *b)
{
	return *(const pid_t *)a - *(const pid_t *)b;
}

void id_list_sort(struct id_list *list)
{
	array_sort(list->ids, list->count, sizeof *list->ids, compare_ids);
}

bool id_list_contains(const struct id_list *list, pid_t id)
{
	return list->count && bsearch(&id, list->ids, list->count, sizeof id, compare_ids);
}

void id_list_free(struct id_list *list)
{
	free(list->ids);
	*list = (struct id_list){ 0 };
}
