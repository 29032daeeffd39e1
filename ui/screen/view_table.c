/* The tables of processes, of CPUs, and of one process's threads. */
#include <string.h>

#include "src/base/text.h"
#include "ui/screen/cells.h"
#include "ui/screen/view.h"

enum {
	LONGEST_NAME = 32,
	LONGEST_HISTORY = 60,
	TEXT_STEP = 8
};

/* Under the titles, and under the process's own line if there is one. */
static struct area rows_area(const struct screen *screen)
{
	int above = screen->view == VIEW_THREADS ? 2 : 1;

	return (struct area){ screen->body.top + above, screen->body.height - above };
}

static struct task_line process_line(const struct screen *screen)
{
	const struct snapshot *snapshot = state_snapshot(screen);
	const struct row *process = row_find(&snapshot->processes, screen->opened.process);

	return (struct task_line){ snapshot, process, process };
}

static void build_lines(struct screen *screen, const struct snapshot *snapshot)
{
	struct task_settings settings = state_table_settings(screen);
	struct cursor *cursor = state_cursor(screen);
	struct task_list *table = &screen->table;

	task_list_build(table, snapshot, &settings);
	/* Until the user moves, the selection stays with the top line. If its task goes, the next one takes over. */
	cursor->line = cursor->pinned ? view_step(cursor->line, table->count, 0, MOVE_LEFT) : 0;
	for (size_t i = 0; cursor->pinned && i < table->count; i++)
		if (table->lines[i].row->task.serial == cursor->key.row)
			cursor->line = i;
	if (table->count && !screen->sought) /* It may name a task of the interval that is on its way. */
		cursor->key = task_list_key(&table->lines[cursor->line]);
	cursor->top = view_scroll(cursor->top, cursor->line, table->count, rows_area(screen).height);
}

static int widest_cell(struct screen *screen, const struct column *column)
{
	const struct cursor *cursor = state_cursor(screen);
	char text[SHOWN_TEXT_SIZE] = "";

	if (screen->view == VIEW_THREADS) {
		struct task_line summary = process_line(screen);

		if (!column->type->text)
			cells_text(screen, column, &summary, text);
	}
	int widest = text_width(text);

	for (int i = 0; i < rows_area(screen).height && cursor->top + (size_t)i < screen->table.count; i++) {
		cells_text(screen, column, &screen->table.lines[cursor->top + (size_t)i], text);
		widest = text_width(text) > widest ? text_width(text) : widest;
	}
	return widest;
}

static void size_column(struct screen *screen, struct placed_column *item, size_t position)
{
	const struct column *column = &item->column;
	int widest = column->type->drawing == DRAW_VALUE ? widest_cell(screen, column) : 0;

	item->width = column_width(column, screen->setup.settings.mode);
	if (position == 0) {
		char title[COLUMN_TITLE_SIZE];

		cells_title(screen, column, title);
		item->width = text_width(title) > 5 ? text_width(title) : 5;
	}
	if (!column->type->text && widest > item->width)
		item->width = widest;
	item->wanted_width = item->width;
	if (column->type->drawing == DRAW_HISTORY) {
		item->wanted_width = LONGEST_HISTORY;
	} else if (position == COLUMN_LAYOUT_PINNED - 1 && screen->setup.preferences.command_lines &&
	           screen->view == VIEW_TASKS) {
		item->width = COLS * 2 / 5;
		item->wanted_width = COLS;
	} else if (column->type->text) {
		item->wanted_width = widest < LONGEST_NAME ? widest : LONGEST_NAME;
	}
}

static void build_layout(struct screen *screen, const struct snapshot *snapshot)
{
	struct cursor *cursor = state_cursor(screen);
	struct column_layout *layout = &screen->layout;
	struct columns columns;

	state_make_columns(screen, snapshot, &columns);
	layout->count = columns.count;
	for (size_t i = 0; i < columns.count; i++) {
		layout->items[i] = (struct placed_column){
			.column = columns.items[i],
			.is_sorted = strcmp(column_name(&columns.items[i]), screen->setup.settings.sort) == 0,
		};
		size_column(screen, &layout->items[i], i);
	}
	column_layout_arrange(layout, COLS);
	int selected = column_layout_find(layout, cursor->column);

	screen->column = (size_t)(selected >= 0 ? selected : column_layout_find(layout, "cpu_pct"));
	column_layout_place(layout, COLS, screen->column, &cursor->first_column);
}

static void prepare(struct screen *screen)
{
	const struct snapshot *snapshot = state_snapshot(screen);

	screen->table.count = screen->layout.count = 0;
	if (snapshot) {
		build_lines(screen, snapshot);
		build_layout(screen, snapshot);
	}
}

static void draw_titles(struct screen *screen)
{
	const struct canvas *canvas = &screen->canvas;
	const struct column_layout *layout = &screen->layout;
	int y = screen->body.top;
	char title[COLUMN_TITLE_SIZE];

	for (size_t i = 0; i < layout->count; i++) {
		const struct placed_column *item = &layout->items[i];
		const struct column_type *type = item->column.type;
		attr_t style = A_BOLD | (i == screen->column ? A_UNDERLINE : A_NORMAL);
		int end = item->x + item->width;

		if (item->x < 0)
			continue;
		cells_title(screen, &item->column, title);
		if (type->text || type->drawing == DRAW_TIME_BAR)
			end = canvas_put(canvas, y, item->x, style, title);
		else
			canvas_put_right(canvas, y, end, style, title);
		if (item->is_sorted)
			canvas_put(canvas, y, end, A_BOLD,
			           type->ascending != screen->setup.settings.reversed ? "^" : "v");
	}
	if (layout->more_left)
		canvas_put(canvas, y, 0, canvas->accent, "<");
	if (layout->more_right && mvinch(y, COLS - 1) == ' ')
		canvas_put(canvas, y, COLS - 1, canvas->accent, ">");
}

static const char *why_empty(struct screen *screen)
{
	if (!state_snapshot(screen))
		return screen->has_ended ? "Nothing was measured." : "Measuring...";
	if (*state_cursor(screen)->filter || screen->setup.settings.filters_by_uid)
		return "Nothing matches the filter; Esc clears it.";
	if (screen->setup.settings.hide_idle)
		return "Nothing ran; i shows idle rows too.";
	return screen->is_rewound || state_is_replay(screen) ? "No such task was running then."
	                                                     : "No such task is running; waiting for one.";
}

static void draw(struct screen *screen)
{
	const struct cursor *cursor = state_cursor(screen);
	struct area rows = rows_area(screen);

	draw_titles(screen);
	if (screen->view == VIEW_THREADS && rows.height >= 0) {
		struct task_line summary = process_line(screen);

		cells_draw_line(screen, rows.top - 1, &summary, false, true);
	}
	if (screen->table.count == 0 && rows.height > 0)
		canvas_put(&screen->canvas, rows.top, 1, A_NORMAL, why_empty(screen));
	for (int i = 0; i < rows.height && cursor->top + (size_t)i < screen->table.count; i++) {
		size_t line = cursor->top + (size_t)i;

		cells_draw_line(screen, rows.top + i, &screen->table.lines[line], line == cursor->line, false);
	}
}

static void select_line(struct screen *screen, size_t line)
{
	struct cursor *cursor = state_cursor(screen);

	if (line >= screen->table.count)
		return;
	cursor->line = line;
	cursor->key = task_list_key(&screen->table.lines[line]);
	cursor->pinned = true;
}

static void select_column(struct screen *screen, size_t column)
{
	if (column < screen->layout.count)
		snprintf(state_cursor(screen)->column, COLUMN_TITLE_SIZE, "%s",
		         column_name(&screen->layout.items[column].column));
}

/* On the name column, a name that does not fit scrolls before the selection moves on. */
static bool scroll_name(struct screen *screen, enum motion motion)
{
	const struct placed_column *item = &screen->layout.items[screen->column];
	int *offset = &state_cursor(screen)->text_offset;
	char text[SHOWN_TEXT_SIZE];

	if (screen->column != COLUMN_LAYOUT_PINNED - 1 || !state_line(screen))
		return false;
	cells_text(screen, &item->column, state_line(screen), text);
	if (motion == MOVE_LEFT ? *offset == 0 : *offset + item->width >= text_width(text)) {
		*offset = 0;
		return false;
	}
	*offset += motion == MOVE_LEFT ? -TEXT_STEP : TEXT_STEP;
	return true;
}

static void move_selection(struct screen *screen, enum motion motion)
{
	if (motion != MOVE_LEFT && motion != MOVE_RIGHT)
		select_line(screen, view_step(state_cursor(screen)->line, screen->table.count, rows_area(screen).height,
		                              motion));
	else if (!scroll_name(screen, motion))
		select_column(screen, motion == MOVE_LEFT ? screen->column - 1 : screen->column + 1);
}

static bool click(struct screen *screen, int y, int x)
{
	struct task_settings *settings = &screen->setup.settings;
	const struct cursor *cursor = state_cursor(screen);
	struct area rows = rows_area(screen);

	for (size_t i = 0; i < screen->layout.count; i++) {
		const struct placed_column *item = &screen->layout.items[i];

		if (item->x < 0 || x < item->x || x > item->x + item->width)
			continue;
		select_column(screen, i);
		if (y == screen->body.top && item->column.type->drawing == DRAW_VALUE) {
			settings->reversed = item->is_sorted && !settings->reversed;
			memcpy(settings->sort, cursor->column, sizeof settings->sort);
		}
	}
	if (y < rows.top)
		return false;
	size_t line = cursor->top + (size_t)(y - rows.top);
	bool again = cursor->pinned && line == cursor->line;

	select_line(screen, line);
	return again;
}

const struct view table_view = { .prepare = prepare, .draw = draw, .move = move_selection, .click = click };
