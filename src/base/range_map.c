#include "src/base/range_map.h"

#include <search.h>
#include <stdlib.h>

#include "src/base/alloc.h"

/* Ranges that overlap compare as equal, so that a search finds any overlap. */
static int compare(const void *first, const void *second)
{
	const struct range *a = first;
	const struct range *b = second;

	return a->end <= b->start ? -1 : a->start >= b->end;
}

static struct range *overlapping(const struct range_map *map, const struct range *range)
{
	struct range **found = tfind(range, &map->root, compare);

	return found ? *found : NULL;
}

static void insert(struct range_map *map, struct range range)
{
	if (range.start >= range.end)
		return;
	alloc_check(tsearch(alloc_copy(&range, sizeof range), &map->root, compare));
	map->count++;
}

void range_map_put(struct range_map *map, struct range range)
{
	for (struct range *old; range.start < range.end && (old = overlapping(map, &range)); free(old)) {
		tdelete(old, &map->root, compare);
		map->count--;
		insert(map, (struct range){ old->start, range.start, old->value });
		insert(map, (struct range){ range.end, old->end, old->value });
	}
	insert(map, range);
}

const struct range *range_map_find(const struct range_map *map, uint64_t address)
{
	return overlapping(map, &(struct range){ address, address + 1, NULL });
}

struct range_visitor {
	void (*visit)(const struct range *range, void *context);
	void *context;
};

static void step(const void *node, VISIT moment, void *argument)
{
	const struct range_visitor *walk = argument;

	if (moment == postorder || moment == leaf)
		walk->visit(*(const struct range *const *)node, walk->context);
}

void range_map_each(const struct range_map *map, void (*visit)(const struct range *range, void *context), void *context)
{
	twalk_r(map->root, step, &(struct range_visitor){ visit, context });
}

void range_map_clear(struct range_map *map)
{
	tdestroy(map->root, free);
	*map = (struct range_map){ 0 };
}
