#include "src/base/array.h"

#include <stdlib.h>

#include "src/base/alloc.h"

void *array_reserve(void *items, size_t count, size_t *capacity, size_t size)
{
	if (count < *capacity)
		return items;
	*capacity = count ? 2 * count : 4;
	return alloc_resize(items, *capacity, size);
}

void *array_copy(const void *items, size_t count, size_t size)
{
	return count ? alloc_copy(items, count * size) : NULL;
}

void array_sort(void *items, size_t count, size_t size, int (*compare)(const void *, const void *))
{
	if (count > 1)
		qsort(items, count, size, compare);
}

size_t array_upper_bound(const void *items, size_t count, size_t size, uint64_t key)
{
	size_t low = 0;

	while (low < count) {
		size_t middle = low + (count - low) / 2;

		if (*(const uint64_t *)((const char *)items + middle * size) <= key)
			low = middle + 1;
		else
			count = middle;
	}
	return low;
}
