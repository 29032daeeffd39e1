/* The selected row of a list, and the part of the list that is in sight. Arithmetic only: it draws nothing. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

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

/* Zeroed means at the top of the list. */
struct cursor {
	size_t line; /* The selected row. */
	size_t top; /* The first row in sight. */
	int text_offset; /* By how many cells long text is scrolled sideways. */
	bool is_pinned; /* The user has chosen a row. Until then the selection stays with the top row. */
	bool has_key;
	uint64_t key; /* The identity of the selected row, such as a task's serial. */
};

/* Where a motion leads among `count` positions. Sideways motions lead nowhere. */
size_t cursor_step(size_t position, size_t count, int page, enum motion motion);
/* The highest `top` at which a window of this height is still full. */
size_t cursor_last_top(size_t count, int height);

void cursor_move(struct cursor *cursor, size_t count, int page, enum motion motion);
/* Selects the row at this distance from the first one in sight. True if the user had selected it already. */
bool cursor_click(struct cursor *cursor, size_t count, int row);
/* Selects the row with this identity at the next cursor_follow(). */
void cursor_select_key(struct cursor *cursor, uint64_t key);

/* Finds the selected row again in a list that may have changed. If it is gone, the row in its place is selected. */
void cursor_follow(struct cursor *cursor, size_t count, uint64_t (*key_at)(const void *rows, size_t line),
                   const void *rows);
/* Keeps the selection inside the list, and scrolls just enough to show it in a window of this height. */
void cursor_scroll(struct cursor *cursor, size_t count, int height);
