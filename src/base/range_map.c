#include "src/base/range_map.h"

#include <search.h>
#include <stdlib.h>

#include "src/base/alloc.h"

/* Ranges that overlap are equal. */
static int compare(const void *first, const void *second)
{
	const struct range *a = first;
	const struct range *b = second;

	return a->end <= b->start ? -1 : a->start >= b->end;
}

static struct range *overlapping(const struct range_map *ranges, const struct range *range)
{
	struct range **found = tfind(range, &ranges->root, compare);

	return found ? *found : NULL;
}

static void insert(struct range_map *ranges, struct range range)
{
	if (range.start >= range.end)
		return;
	alloc_check(tsearch(alloc_copy(&range, sizeof range), &ranges->root, compare));
	ranges->count++;
}

void range_map_put(struct range_map *ranges, struct range range)
{
	for (struct range *old; range.start < range.end && (old = overlapping(ranges, &range)); free(old)) {
		tdelete(old, &ranges->root, compare);
		ranges->count--;
		insert(ranges, (struct range){ old->start, range.start, old->value });
		insert(ranges, (struct range){ range.end, old->end, old->value });
	}
	insert(ranges, range);
}

const struct range *range_map_find(const struct range_map *ranges, uint64_t address)
{
	return overlapping(ranges, &(struct range){ address, address + 1, NULL });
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

void range_map_each(const struct range_map *ranges, void (*visit)(const struct range *range, void *context),
                    void *context)
{
	twalk_r(ranges->root, step, &(struct range_visitor){ visit, context });
}

void range_map_clear(struct range_map *ranges)
{
	tdestroy(ranges->root, free);
	*ranges = (struct range_map){ 0 };
}
