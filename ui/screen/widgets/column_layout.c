#include "ui/screen/widgets/column_layout.h"

#include <string.h>

enum {
	HIGHEST_SPARE = 9,
	NARROWEST_NAME = 10,
	MARGIN = 1
};

static int span(const struct column_layout *layout, const struct placed_column *item)
{
	return item->width + (item->is_sorted ? 2 : layout->gap);
}

static int take(int *room, int wanted)
{
	int taken = wanted < *room ? wanted : *room;

	taken = taken > 0 ? taken : 0;
	*room -= taken;
	return taken;
}

/* Decides which columns keep their place, and returns the room that is left. */
static int admit(struct column_layout *layout, int room, bool *admitted)
{
	for (int spare = 0; spare <= HIGHEST_SPARE; spare++) {
		for (size_t i = 0; i < layout->count; i++) {
			const struct placed_column *item = &layout->items[i];

			if ((item->is_sorted ? 0 : item->column.spare) != spare)
				continue;
			admitted[i] = spare == 0 || span(layout, item) <= room;
			room -= admitted[i] ? span(layout, item) : 0;
		}
	}
	return room;
}

void column_layout_arrange(struct column_layout *layout, int screen_width)
{
	struct placed_column *name = &layout->items[COLUMN_LAYOUT_PINNED - 1];
	struct placed_column overflow[COLUMN_LIMIT];
	bool admitted[COLUMN_LIMIT] = { false };
	size_t kept = 0;

	layout->gap = 1;
	int room = admit(layout, screen_width - MARGIN, admitted);

	if (room < 0 && name->width + room >= NARROWEST_NAME && name->wanted_width < 2 * NARROWEST_NAME)
		name->width += room;
	name->width += take(&room, name->wanted_width - name->width);
	for (size_t i = 0; i < layout->count; i++) {
		if (admitted[i])
			layout->items[kept++] = layout->items[i];
		else
			overflow[i - kept] = layout->items[i];
	}
	memcpy(layout->items + kept, overflow, (layout->count - kept) * sizeof *overflow);
	if (kept == layout->count && room >= (int)kept) {
		layout->gap = 2;
		room -= (int)kept;
	}
	for (size_t i = 0; i < kept; i++)
		layout->items[i].width += take(&room, layout->items[i].wanted_width - layout->items[i].width);
}

static void place_from(struct column_layout *layout, int screen_width, size_t first)
{
	int x = MARGIN;

	layout->more_left = first > COLUMN_LAYOUT_PINNED;
	layout->more_right = false;
	for (size_t i = 0; i < layout->count; i++) {
		struct placed_column *item = &layout->items[i];

		item->x = -1;
		if (i >= COLUMN_LAYOUT_PINNED && i < first)
			continue;
		layout->more_right |= i >= COLUMN_LAYOUT_PINNED && x + item->width + item->is_sorted > screen_width;
		if (!layout->more_right) {
			item->x = x;
			x += span(layout, item);
		}
	}
}

void column_layout_place(struct column_layout *layout, int screen_width, size_t shown, size_t *first)
{
	size_t wanted = shown > COLUMN_LAYOUT_PINNED ? shown : COLUMN_LAYOUT_PINNED;

	*first = *first < COLUMN_LAYOUT_PINNED ? COLUMN_LAYOUT_PINNED : *first > wanted ? wanted : *first;
	/* Scroll back when the screen has grown. */
	for (; *first > COLUMN_LAYOUT_PINNED; --*first) {
		place_from(layout, screen_width, *first - 1);
		if (layout->more_right)
			break;
	}
	place_from(layout, screen_width, *first);
	while (layout->items[shown].x < 0 && *first < shown)
		place_from(layout, screen_width, ++*first);
}

int column_layout_find(const struct column_layout *layout, const char *name)
{
	for (size_t i = 0; i < layout->count; i++)
		if (strcmp(column_name(&layout->items[i].column), name) == 0)
			return (int)i;
	return -1;
}
