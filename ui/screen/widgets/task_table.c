#include "ui/screen/widgets/task_table.h"

#include <errno.h>
#include <math.h>
#include <string.h>

#include "src/base/text.h"
#include "ui/screen/widgets/chart.h"
#include "ui/table/task_diff.h"

enum {
	SHOWN_TEXT_SIZE = 4200, /* Room for a command line. */
	LONGEST_NAME = 32,
	LONGEST_HISTORY = 60,
	TEXT_STEP = 8,
};

static bool is_named(const struct column *column, const char *name)
{
	return column->type->name && strcmp(column->type->name, name) == 0;
}

static bool is_tree(const struct task_table *table)
{
	return table->settings.nesting == NESTING_TREE && !table->settings.of_cpus;
}

static struct task_diff change_in(const struct task_table *table, const struct column *column,
                                  const struct task_line *line)
{
	return task_diff_of(column, line, (struct snapshot_pair){ table->snapshot, table->settings.baseline },
	                    table->settings.mode);
}

/* Whether only the baseline has the line's task. */
static bool is_gone(const struct task_table *table, const struct task_line *line)
{
	return line->snapshot != table->snapshot;
}

/* An exited task's rates are all zero, so its totals are shown instead. */
static enum count_mode mode_for(const struct task_table *table, const struct task_line *line)
{
	return line->row->task.life == ROW_LINGERING && !table->settings.baseline ? MODE_TOTAL : table->settings.mode;
}

/* As column_cell(), but with changes against the baseline, command lines, indented threads and final totals. */
static void format_cell(const struct task_table *table, const struct column *column, const struct task_line *line,
                        char text[SHOWN_TEXT_SIZE])
{
	const struct row *row = line->row;
	enum count_mode mode = mode_for(table, line);
	char cell[CELL_SIZE];

	column_cell(column, line, mode, cell);
	if (table->settings.baseline && column_is_figure(column)) {
		number_format_change(text, change_in(table, column, line).difference, column_unit(column, mode));
	} else if (is_gone(table, line) && is_named(column, "state")) {
		*text = '\0';
	} else if (is_named(column, "name")) {
		bool is_command = table->shows_command_lines && row->process && row->process->command_line;

		snprintf(text, SHOWN_TEXT_SIZE, "%s%s", is_tree(table) && !row->process ? "  " : "",
		         is_command ? row->process->command_line : cell);
	} else if (is_named(column, "pid") && !row->process) {
		snprintf(text, SHOWN_TEXT_SIZE, "%.0d", row->task.tid); /* 0 prints as nothing. */
	} else {
		bool is_final = column_is_figure(column) && mode != table->settings.mode && *cell != '-';

		snprintf(text, SHOWN_TEXT_SIZE, is_final ? "[%s]" : "%s", cell);
	}
}

static void format_title(const struct task_table *table, const struct column *column, char title[COLUMN_TITLE_SIZE])
{
	column_title(column, table->settings.mode, title);
	if (is_tree(table) && is_named(column, "pid"))
		stpcpy(title, "PID/TID");
	else if (table->shows_command_lines && is_named(column, "name"))
		stpcpy(title, "COMMAND");
}

/* The lines under the titles and the summary. */
static struct area rows_area(const struct task_table *table)
{
	int above = table->summary.row ? 2 : 1;

	return (struct area){ table->area.top + above, table->area.height - above };
}

static int widest_cell(const struct task_table *table, const struct column *column, size_t top)
{
	char text[SHOWN_TEXT_SIZE] = "";

	if (table->summary.row && !column->type->text)
		format_cell(table, column, &table->summary, text);
	int widest = text_width(text);

	for (int i = 0; i < rows_area(table).height && top + (size_t)i < table->list.count; i++) {
		format_cell(table, column, &table->list.lines[top + (size_t)i], text);
		widest = text_width(text) > widest ? text_width(text) : widest;
	}
	return widest;
}

static void size_column(struct task_table *table, size_t position, size_t top)
{
	struct placed_column *item = &table->layout.items[position];
	const struct column *column = &item->column;
	int widest = column->type->drawing == DRAW_VALUE ? widest_cell(table, column, top) : 0;

	item->width = column_width(column, table->settings.mode);
	if (position == 0) {
		char title[COLUMN_TITLE_SIZE];

		format_title(table, column, title);
		item->width = text_width(title) > 5 ? text_width(title) : 5;
	}
	if (!column->type->text && widest > item->width)
		item->width = widest;
	item->wanted_width = item->width;
	if (column->type->drawing == DRAW_HISTORY) {
		item->wanted_width = LONGEST_HISTORY;
	} else if (position == COLUMN_LAYOUT_PINNED - 1 && table->shows_command_lines) {
		item->width = COLS * 2 / 5;
		item->wanted_width = COLS;
	} else if (column->type->text) {
		item->wanted_width = widest < LONGEST_NAME ? widest : LONGEST_NAME;
	}
}

static uint64_t serial_at(const void *lines, size_t line)
{
	return ((const struct task_line *)lines)[line].row->task.serial;
}

void task_table_build(struct task_table *table, const struct columns *columns, struct cursor *cursor)
{
	struct column_layout *layout = &table->layout;

	table->list.count = layout->count = 0;
	if (!table->snapshot)
		return;
	task_list_build(&table->list, table->snapshot, &table->settings);
	cursor_follow(cursor, table->list.count, serial_at, table->list.lines);
	cursor_scroll(cursor, table->list.count, rows_area(table).height);
	layout->count = columns->count;
	for (size_t i = 0; i < columns->count; i++) {
		layout->items[i] = (struct placed_column){
			.column = columns->items[i],
			.is_sorted = strcmp(column_name(&columns->items[i]), table->settings.sort) == 0,
		};
		size_column(table, i, cursor->top);
	}
	column_layout_arrange(layout, COLS);
	int chosen = column_layout_find(layout, table->chosen_column);

	table->column = (size_t)(chosen >= 0 ? chosen : column_layout_find(layout, "cpu_pct"));
	column_layout_place(layout, COLS, table->column, &table->first_column);
}

const struct column *task_table_column(const struct task_table *table)
{
	return table->column < table->layout.count ? &table->layout.items[table->column].column : NULL;
}

static void draw_titles(const struct task_table *table, const struct canvas *canvas)
{
	const struct column_layout *layout = &table->layout;
	int y = table->area.top;
	char title[COLUMN_TITLE_SIZE];

	for (size_t i = 0; i < layout->count; i++) {
		const struct placed_column *item = &layout->items[i];
		const struct column_type *type = item->column.type;
		attr_t style = A_BOLD | (i == table->column ? A_UNDERLINE : A_NORMAL);
		int end = item->x + item->width;

		if (item->x < 0)
			continue;
		format_title(table, &item->column, title);
		if (type->text || type->drawing == DRAW_TIME_BAR)
			end = canvas_put(canvas, y, item->x, style, title);
		else
			canvas_put_right(canvas, y, end, style, title);
		if (item->is_sorted)
			canvas_put(canvas, y, end, A_BOLD, type->ascending != table->settings.reversed ? "^" : "v");
	}
	if (layout->more_left)
		canvas_put(canvas, y, 0, canvas->accent, "<");
	if (layout->more_right && mvinch(y, COLS - 1) == ' ')
		canvas_put(canvas, y, COLS - 1, canvas->accent, ">");
}

static void draw_chart(const struct task_table *table, const struct canvas *canvas, const struct placed_column *item,
                       int y, const struct task_line *line)
{
	struct chart_box box = { y, item->x, item->width, 1 };
	struct series series;

	if (item->column.type->drawing == DRAW_TIME_BAR) {
		enum period period = table->settings.mode == MODE_TOTAL ? PERIOD_TOTAL : PERIOD_INTERVAL;

		if (!is_gone(table, line))
			chart_time_bar(canvas, box, snapshot_time_split(line->snapshot, line->row, period));
		return;
	}
	chart_series(&series, table->history, table->chart_end, task_list_key(line), &item->column, item->width);
	canvas_print(canvas, y, item->x + item->width - series.length, A_NORMAL, "%*s", series.length, "");
	chart_draw(canvas, box, &series, fmax(series.peak.number, 100));
}

static void draw_line(const struct task_table *table, const struct canvas *canvas, const struct cursor *cursor, int y,
                      const struct task_line *line)
{
	bool is_summary = line == &table->summary;
	bool is_selected = !is_summary && line == &table->list.lines[cursor->line];
	bool is_over = line->row->task.state == STATE_EXITED || is_gone(table, line);
	attr_t style = is_selected ? A_REVERSE : is_summary ? A_BOLD : is_over ? A_DIM : A_NORMAL;
	char text[SHOWN_TEXT_SIZE];

	if (is_selected)
		canvas_fill(y, style);
	for (size_t i = 0; i < table->layout.count; i++) {
		const struct placed_column *item = &table->layout.items[i];
		attr_t cell_style = is_selected && i == table->column ? style | A_BOLD | A_UNDERLINE : style;
		const char *shown = text;

		if (item->x < 0)
			continue;
		if (item->column.type->drawing != DRAW_VALUE) {
			draw_chart(table, canvas, item, y, line);
			continue;
		}
		format_cell(table, &item->column, line, text);
		if (is_named(&item->column, "name"))
			shown = is_summary ? "(all threads)" : text + text_fit(text, cursor->text_offset);
		if (item->column.type->text)
			canvas_put_until(canvas, y, item->x, item->x + item->width, cell_style, shown);
		else
			canvas_put_right(canvas, y, item->x + item->width, cell_style, shown);
	}
}

void task_table_draw(const struct task_table *table, const struct canvas *canvas, const struct cursor *cursor,
                     const char *if_empty)
{
	struct area rows = rows_area(table);

	draw_titles(table, canvas);
	if (table->summary.row && rows.height >= 0)
		draw_line(table, canvas, cursor, rows.top - 1, &table->summary);
	if (table->list.count == 0 && rows.height > 0)
		canvas_put(canvas, rows.top, 1, A_NORMAL, if_empty);
	for (int i = 0; i < rows.height && cursor->top + (size_t)i < table->list.count; i++)
		draw_line(table, canvas, cursor, rows.top + i, &table->list.lines[cursor->top + (size_t)i]);
}

/* What the rows that are no tasks or CPUs stand for. */
static const char *const row_meanings[] = {
	[ROW_UNATTRIBUTED_IN_PROCESS] = "what threads or children used that exited before they were read",
	[ROW_UNATTRIBUTED_IN_TARGET] = "what processes used that exited before they were read",
	[ROW_EXITED_EARLIER] = "the totals of the exited tasks that are no longer listed",
	[ROW_ALL_CPUS] = NULL,
};

static const char *why_unknown(const struct task_line *line, const struct column *column, enum value_state state)
{
	const struct task *task = &line->row->task;

	if (task->kind == ROW_CPU && !task->offline && column->event && state != VALUE_NOT_COUNTED)
		return "is counted through another CPU";
	if (state == VALUE_DENIED)
		return "is not permitted on this task; run as root";
	if (state == VALUE_UNSUPPORTED)
		return task->open_errno == EMFILE ? "has no counter: out of descriptors; raise ulimit -Hn"
		                                  : "has no counter on this task; see pfmtop doctor";
	if (task->is_spared)
		return "was not counted in this interval, to keep to the budget; raise --budget";
	if (task->offline)
		return "is not known while the CPU is offline";
	if (row_meanings[task->kind])
		return "is not known without a thread to count it on";
	if (column->metric && state == VALUE_NOT_COUNTED)
		return "needs all its events over the same time; z restarts the totals together";
	if (state == VALUE_NONE && column->metric)
		return "is not defined here: it divides by zero, or an event does not apply";
	if (state == VALUE_NONE)
		return column->event ? "was not being counted then" : "applies to threads only";
	return task->state == STATE_EXITED ? "is not known: the figure went with the thread"
	                                   : "was not being counted in this interval";
}

void task_table_explain_cell(const struct task_line *line, const struct column *column, enum count_mode mode,
                             char *text, size_t size)
{
	struct count value = column_is_figure(column) ? column_value(column, line, mode) : count_exact(0, 0);
	const struct event *event = column->event;
	char title[COLUMN_TITLE_SIZE];

	if (row_meanings[line->row->task.kind] && count_is_known(value)) {
		text_append(text, size, "%s", row_meanings[line->row->task.kind]);
		return;
	}
	column_title(column, mode, title);
	if (value.state == VALUE_ESTIMATED)
		text_append(text, size, "%s is %s: it was counted %.4g%% of the time", title,
		            value.may_be_high ? "an estimate" : "at least this", 100 * count_coverage(value));
	else if (value.state != VALUE_EXACT)
		text_append(text, size, "%s %s", title, why_unknown(line, column, value.state));
	else if (is_named(column, "name") && line->row->process && line->row->process->command_line)
		text_append(text, size, "%s", line->row->process->command_line);
	else
		text_append(text, size, "%s: %s", title, column_help(column));
	if (event && value.state == VALUE_EXACT)
		text_append(text, size, " (%s, from %s)", event_scope_name(event->scope),
		            event->via_perf ? "perf" : "/proc");
}

static void explain_change(const struct task_table *table, const struct task_line *line, char *text, size_t size)
{
	const struct column *column = task_table_column(table);
	enum count_mode mode = table->settings.mode;
	struct task_diff change = change_in(table, column, line);
	char title[COLUMN_TITLE_SIZE];
	char shown[NUMBER_SIZE];
	char baseline[NUMBER_SIZE];

	column_title(column, mode, title);
	number_format_count(shown, change.shown, column_unit(column, mode));
	number_format_count(baseline, change.baseline, column_unit(column, mode));
	text_append(text, size, "%s: %s is %s here and %s in the baseline%s", line->row->task.name, title, shown,
	            baseline,
	            change.is_new    ? ", which lacks this task"
	            : change.is_gone ? "; the task is not here"
	                             : "");
}

void task_table_explain(const struct task_table *table, const struct task_line *line,
                        const struct inspection *inspection, char *text, size_t size)
{
	const struct column *column = task_table_column(table);
	const struct task *task = &line->row->task;
	char cell[1024] = "";

	if (table->settings.baseline && column_is_figure(column)) {
		explain_change(table, line, text, size);
		return;
	}
	task_table_explain_cell(line, column, mode_for(table, line), cell, sizeof cell);
	if (task->state == STATE_EXITED && !row_meanings[task->kind])
		text_append(text, size, "%s has exited%s", task->name,
		            mode_for(table, line) != table->settings.mode ? ", so its totals are in brackets" : "");
	else if (inspection->task.serial == task->serial && *inspection->activity)
		text_append(text, size, "%s: %s", task->name, inspection->activity);
	/* If only one of the two fits, the cell wins once the user has chosen a column. */
	if (*text && text_width(text) + text_width(cell) + 3 <= COLS)
		text_append(text, size, "; %s", cell);
	else if (!*text || *table->chosen_column)
		snprintf(text, size, "%s", cell);
}

static void choose_column(struct task_table *table, size_t position)
{
	if (position < table->layout.count)
		snprintf(table->chosen_column, COLUMN_TITLE_SIZE, "%s",
		         column_name(&table->layout.items[position].column));
}

/* In the name column, a name that does not fit scrolls before the selection moves on. True if it has scrolled. */
static bool scroll_name(const struct task_table *table, struct cursor *cursor, enum motion motion)
{
	const struct placed_column *item = &table->layout.items[table->column];
	char text[SHOWN_TEXT_SIZE];

	if (table->column != COLUMN_LAYOUT_PINNED - 1 || table->list.count == 0)
		return false;
	format_cell(table, &item->column, &table->list.lines[cursor->line], text);
	if (motion == MOVE_LEFT ? cursor->text_offset == 0 : cursor->text_offset + item->width >= text_width(text)) {
		cursor->text_offset = 0;
		return false;
	}
	cursor->text_offset += motion == MOVE_LEFT ? -TEXT_STEP : TEXT_STEP;
	return true;
}

void task_table_move(struct task_table *table, struct cursor *cursor, enum motion motion)
{
	if (motion != MOVE_LEFT && motion != MOVE_RIGHT)
		cursor_move(cursor, table->list.count, rows_area(table).height, motion);
	else if (!scroll_name(table, cursor, motion))
		choose_column(table, motion == MOVE_LEFT ? table->column - 1 : table->column + 1);
}

bool task_table_click(struct task_table *table, struct cursor *cursor, int y, int x, struct task_settings *order)
{
	for (size_t i = 0; i < table->layout.count; i++) {
		const struct placed_column *item = &table->layout.items[i];

		if (item->x < 0 || x < item->x || x > item->x + item->width)
			continue;
		choose_column(table, i);
		if (y == table->area.top && item->column.type->drawing == DRAW_VALUE) {
			order->reversed = item->is_sorted && !order->reversed;
			memcpy(order->sort, table->chosen_column, sizeof order->sort);
		}
	}
	return cursor_click(cursor, table->list.count, y - rows_area(table).top);
}
