/* What fills the body of the screen. Each view is one file behind this table of operations. */
#pragma once

#include "ui/screen/state.h"

enum motion {
	MOVE_UP,
	MOVE_DOWN,
	MOVE_LEFT,
	MOVE_RIGHT,
	MOVE_PAGE_UP,
	MOVE_PAGE_DOWN,
	MOVE_HOME,
	MOVE_END,
};

struct menu;

struct view {
	/* Works out lines and columns for the present snapshot and `body`. Called before each of the others. */
	void (*prepare)(struct screen *screen);
	void (*draw)(struct screen *screen);
	void (*move)(struct screen *screen, enum motion motion);
	/* True if the click asks to open the selection. */
	bool (*click)(struct screen *screen, int y, int x);

	/* The rest are for the views that offer a choice. */
	const struct menu *menu;
	/* Gets each key before the actions do. True if it has used it. */
	bool (*type)(struct screen *screen, int key);
	void (*choose)(struct screen *screen);
	/* Does a little of what can wait until no key does. False if there was nothing to do. May be NULL. */
	bool (*work)(struct screen *screen);
	/* For the views of a profile. Zeroed if nothing is selected. */
	struct hotspot (*selected_row)(struct screen *screen);
};

extern const struct view table_view, detail_view, output_view, help_view;
extern const struct view profile_view, function_view, flame_view, code_view, calls_view;
extern const struct view sets_view, events_view, options_view, pmus_view;

/* The action that samples the event that is selected in the catalog. */
void view_events_sample(struct screen *screen, int key);

const struct view *view_of(const struct screen *screen);

/* Where a vertical motion leads among `count` positions. */
size_t view_step(size_t position, size_t count, int page, enum motion motion);
/* The first line to show, so that `line` is among `height` of `count` lines. */
size_t view_scroll(size_t top, size_t line, size_t count, int height);
