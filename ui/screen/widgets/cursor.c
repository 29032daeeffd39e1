#include "ui/screen/widgets/cursor.h"

static size_t within(size_t position, size_t count)
{
	return position < count ? position : count ? count - 1 : 0;
}

size_t cursor_step(size_t position, size_t count, int page, enum motion motion)
{
	size_t distance = (motion == MOVE_PAGE_UP || motion == MOVE_PAGE_DOWN) && page > 1 ? (size_t)page : 1;

	if (motion == MOVE_HOME || motion == MOVE_END)
		position = motion == MOVE_HOME ? 0 : count;
	else if (motion == MOVE_UP || motion == MOVE_PAGE_UP)
		position -= distance < position ? distance : position;
	else if (motion == MOVE_DOWN || motion == MOVE_PAGE_DOWN)
		position += distance;
	return within(position, count);
}

static size_t rows_in_sight(int height)
{
	return height > 1 ? (size_t)height : 1;
}

size_t cursor_last_top(size_t count, int height)
{
	return count > rows_in_sight(height) ? count - rows_in_sight(height) : 0;
}

static void select_line(struct cursor *cursor, size_t line)
{
	cursor->line = line;
	cursor->is_pinned = true;
	cursor->has_key = false;
}

void cursor_move(struct cursor *cursor, size_t count, int page, enum motion motion)
{
	if (count)
		select_line(cursor, cursor_step(cursor->line, count, page, motion));
}

bool cursor_click(struct cursor *cursor, size_t count, int row)
{
	size_t line = cursor->top + (size_t)row;
	bool was_selected = cursor->is_pinned && line == cursor->line;

	if (row < 0 || line >= count)
		return false;
	select_line(cursor, line);
	return was_selected;
}

void cursor_select_key(struct cursor *cursor, uint64_t key)
{
	cursor->key = key;
	cursor->is_pinned = cursor->has_key = true;
}

void cursor_follow(struct cursor *cursor, size_t count, uint64_t (*key_at)(const void *rows, size_t line),
                   const void *rows)
{
	cursor->line = cursor->is_pinned ? within(cursor->line, count) : 0;
	if (count == 0)
		return;
	if (cursor->is_pinned && cursor->has_key && key_at(rows, cursor->line) != cursor->key)
		for (size_t line = 0; line < count; line++)
			if (key_at(rows, line) == cursor->key)
				cursor->line = line;
	cursor->key = key_at(rows, cursor->line);
	cursor->has_key = true;
}

void cursor_scroll(struct cursor *cursor, size_t count, int height)
{
	cursor->line = within(cursor->line, count);
	cursor->top = within(cursor->top, cursor_last_top(count, height) + 1);
	if (cursor->line < cursor->top)
		cursor->top = cursor->line;
	else if (cursor->line >= cursor->top + rows_in_sight(height))
		cursor->top = cursor->line - rows_in_sight(height) + 1;
}
