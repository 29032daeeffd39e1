#include "src/base/ranges.h"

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

static struct range *overlapping(const struct ranges *ranges, const struct range *range)
{
	struct range **found = tfind(range, &ranges->root, compare);

	return found ? *found : NULL;
}

static void insert(struct ranges *ranges, struct range range)
{
	if (range.start >= range.end)
		return;
	alloc_check(tsearch(alloc_copy(&range, sizeof range), &ranges->root, compare));
	ranges->count++;
}

void ranges_put(struct ranges *ranges, struct range range)
{
	for (struct range *old; range.start < range.end && (old = overlapping(ranges, &range)); free(old)) {
		tdelete(old, &ranges->root, compare);
		ranges->count--;
		insert(ranges, (struct range){ old->start, range.start, old->value });
		insert(ranges, (struct range){ range.end, old->end, old->value });
	}
	insert(ranges, range);
}

const struct range *ranges_find(const struct ranges *ranges, uint64_t address)
{
	return overlapping(ranges, &(struct range){ address, address + 1, NULL });
}

struct walk {
	void (*visit)(const struct range *range, void *context);
	void *context;
};

static void step(const void *node, VISIT moment, void *argument)
{
	const struct walk *walk = argument;

	if (moment == postorder || moment == leaf)
		walk->visit(*(const struct range *const *)node, walk->context);
}

void ranges_each(const struct ranges *ranges, void (*visit)(const struct range *range, void *context), void *context)
{
	twalk_r(ranges->root, step, &(struct walk){ visit, context });
}

void ranges_clear(struct ranges *ranges)
{
	tdestroy(ranges->root, free);
	*ranges = (struct ranges){ 0 };
}
