#include "ui/screen/widgets/task_rows.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "src/base/text.h"
#include "src/model/cgroup_name.h"
#include "ui/screen/widgets/breakdown_bar.h"
#include "ui/table/task_diff.h"

enum {
	GROUP_NAME_WIDTH = 22, /* A group's name is not cut short before this. */
	TEXT_STEP = 8,
};

static bool is_named(const struct table_column *column, const char *name)
{
	return strcmp(column->name, name) == 0;
}

/* The name and any id before it stay in sight, and the other columns scroll. */
static size_t name_position(const struct task_rows *table)
{
	return !table->widget.count || !is_named(&table->widget.items->column, "name");
}

static bool is_tree(const struct task_rows *table)
{
	return table->settings.nesting == NESTING_TREE && !table->settings.of_cpus;
}

static struct task_diff change_in(const struct task_rows *table, const struct table_column *column,
                                  const struct task_line *line)
{
	return task_diff_of(column, line, (struct snapshot_pair){ table->snapshot, table->settings.baseline });
}

/* Whether only the baseline has the line's task. */
static bool is_gone(const struct task_rows *table, const struct task_line *line)
{
	return line->snapshot != table->snapshot;
}

/* An exited task's rates are all zero, so its totals are shown instead. */
static enum count_mode mode_for(const struct task_rows *table, const struct task_line *line)
{
	return row_ended_earlier(line->row) && !table->settings.baseline ? MODE_TOTAL : table->settings.mode;
}

static const char *name_of(const struct task_rows *table, const struct task_line *line)
{
	const struct process_info *process = line->row->process;

	return table->shows_command_lines && process && process->command_line ? process->command_line
	                                                                      : line->row->task.name;
}

/* Whether the process's CPU time is mostly that of children that were too short-lived to get rows. */
static bool stands_for_children(const struct row *row)
{
	for (size_t i = 0; row->task.kind == ROW_PROCESS && i < row->process->rows.count; i++) {
		const struct row *part = row->process->rows.items[i];

		if (part->task.kind == ROW_THREAD) /* These come last. */
			break;
		if (strcmp(part->task.name, EXITED_CHILDREN_NAME) == 0)
			return part->figures[SLOT_CPU].interval.number > row->figures[SLOT_CPU].interval.number / 2;
	}
	return false;
}

static struct cell read_label(const struct task_rows *table, const struct task_line *line)
{
	if (is_tree(table) && !line->row->process)
		return cell_format("  %s", name_of(table, line));
	if (!is_tree(table) && table->settings.mode != MODE_TOTAL && stands_for_children(line->row))
		return cell_format("%s + gone children", name_of(table, line));
	return task_columns_label(line->row, name_of(table, line), table->settings.mode);
}

static struct cell read_figure(const struct task_rows *table, const struct table_column *column,
                               const struct task_line *line)
{
	char text[NUMBER_SIZE];

	if (table->settings.baseline)
		return (struct cell){ CELL_NUMBER, .count = change_in(table, column, line).difference, column->unit,
			              .is_change = true };
	if (mode_for(table, line) == table->settings.mode)
		return table_read(column, line);
	struct table_column total = table_column_in_mode(column, MODE_TOTAL);
	struct cell cell = table_read(&total, line);

	cell_to_text(cell, text, sizeof text);
	return cell_format(count_is_known(cell.count) ? "[%s]" : "%s", text);
}

static struct cell read_cell(const void *owner, const struct table_column *column, const void *row)
{
	const struct task_rows *table = owner;
	const struct task_line *line = row;

	if (table_column_is_figure(column))
		return read_figure(table, column, line);
	if (is_named(column, "name") && line == &table->summary)
		return cell_text(line->row->task.kind == ROW_GROUP ? "(all)" : "(all threads)");
	if (is_named(column, "name")) {
		struct cell name = read_label(table, line);

		name.text += text_fit(name.text, table->name_offset);
		return name;
	}
	if (is_named(column, "pid") && !line->row->process)
		return cell_or_null(line->row->task.tid, cell_number(line->row->task.tid));
	return cell_if(!is_gone(table, line) || !is_named(column, "state"), table_read(column, line));
}

static attr_t style_of(const void *owner, const void *row)
{
	const struct task_line *line = row;

	/* A storm of short processes is going on, although each of them has exited. */
	bool is_over = line->row->task.kind == ROW_GROUP ? row_ended_earlier(line->row)
	                                                 : line->row->task.state == STATE_EXITED;

	return is_over || is_gone(owner, line) ? A_DIM : A_NORMAL;
}

static void draw_chart(const void *owner, const struct table_column *column, const void *row, struct chart_box box)
{
	const struct task_rows *table = owner;
	const struct canvas *canvas = table->widget.canvas;
	const struct task_line *line = row;
	struct series series;

	if (column->spec->drawing == DRAW_TIME_BAR) {
		enum period period = table->settings.mode == MODE_TOTAL ? PERIOD_TOTAL : PERIOD_INTERVAL;

		if (!is_gone(table, line))
			chart_time_bar(canvas, box, snapshot_time_split(line->snapshot, line->row, period));
		return;
	}
	if (column->spec->drawing == DRAW_BREAKDOWN) {
		struct table_column as_shown = table_column_in_mode(column, mode_for(table, line));
		struct breakdown breakdown = task_columns_breakdown(&as_shown, line);

		if (!is_gone(table, line))
			breakdown_bar_draw(canvas, box, &breakdown);
		return;
	}
	chart_series(&series, &table->charts, task_list_key(line), column, box.width);
	if (!canvas->accent) /* Without colours, a chart cannot be drawn on the selected row's background. */
		canvas_print(canvas, box.y, box.x, A_NORMAL, "%*s", series.length, "");
	chart_draw(canvas, box, &series, column->unit);
}

/* The lines under the titles and the summary. */
static struct area rows_area(const struct task_rows *table)
{
	int above = table->summary.row ? 2 : 1;

	return (struct area){ table->area.top + above, table->area.height - above };
}

static struct table_rows rows_of(const struct task_rows *table)
{
	return TABLE_ROWS(table->list.lines.items, table->list.lines.count);
}

static uint64_t serial_at(const void *lines, size_t line)
{
	return ((const struct task_line *)lines)[line].row->task.serial;
}

static void set_up_widget(struct task_rows *table, const struct canvas *canvas, const struct table_columns *columns)
{
	struct table_widget *widget = &table->widget;
	size_t first_scrolled = widget->first_scrolled;

	table_widget_init(widget, canvas, columns, table->settings.sort);
	widget->reversed = table->settings.reversed;
	widget->pinned = name_position(table) + 1;
	widget->first_scrolled = first_scrolled;
	widget->owner = table;
	widget->read = read_cell;
	widget->style = style_of;
	widget->draw_chart = draw_chart;
	if (is_tree(table)) {
		stpcpy(widget->items->column.title, "PID/TID");
		widget->items->column.width = text_width(widget->items->column.title);
	}
	if (table->shows_command_lines) {
		widget->count -= table_widget_find(widget, "COMMAND") >= 0; /* The last column would repeat them. */
		stpcpy(widget->items[name_position(table)].column.title, "COMMAND");
		widget->items[name_position(table)].column.width = COLS * 2 / 5;
		widget->items[name_position(table)].wanted_width = COLS;
	}
}

/* The end of such names as "gzip, 302 gone" and "docker 3f2a9c1b7d04" matters more than a further column. */
static void widen_for_groups(struct task_rows *table, const struct cursor *cursor)
{
	struct placed_column *name = &table->widget.items[name_position(table)];
	int wanted = name->wanted_width < GROUP_NAME_WIDTH ? name->wanted_width : GROUP_NAME_WIDTH;

	for (size_t i = cursor->top; i < table->list.lines.count && (int)(i - cursor->top) < table->area.height; i++)
		if (wanted > name->column.width && (table->list.lines.items[i].row->task.kind == ROW_GROUP ||
		                                    stands_for_children(table->list.lines.items[i].row)))
			name->column.width = wanted;
	/* The widget narrows a column whose names are all short. */
	if (wanted == name->column.width && wanted > name->column.spec->width && name->wanted_width < GROUP_NAME_WIDTH)
		name->wanted_width = GROUP_NAME_WIDTH;
}

void task_rows_build(struct task_rows *table, const struct canvas *canvas, const struct table_columns *columns,
                     struct cursor *cursor)
{
	struct table_widget *widget = &table->widget;

	set_up_widget(table, canvas, columns);
	table->list.lines.count = 0;
	if (!table->snapshot)
		return;
	table->list.needed = 2 * (cursor->line + (size_t)abs(table->area.height) + 1);
	table->list.followed = cursor->is_pinned && cursor->has_key ? cursor->key : 0;
	task_list_build(&table->list, table->snapshot, &table->settings);
	cursor_follow(cursor, table->list.lines.count, serial_at, table->list.lines.items);
	/* The explanation of a chosen column may cover the last rows, so the selection keeps clear of them. */
	cursor_scroll(cursor, table->list.lines.count,
	              rows_area(table).height - (*table->chosen_column ? EXPLANATION_LINES - 1 : 0));
	table->name_offset = 0; /* The name column keeps its width while the names scroll. */
	table_widget_measure(widget, TABLE_ROWS(&table->summary, table->summary.row != NULL), 0, 1);
	table_widget_measure(widget, rows_of(table), cursor->top, rows_area(table).height);
	table->name_offset = cursor->text_offset;
	widen_for_groups(table, cursor);
	table_widget_arrange(widget, COLS);
	int chosen = table_widget_find(widget, table->chosen_column);

	widget->selected = (size_t)(chosen >= 0 ? chosen : table_widget_find(widget, "cpu_pct"));
	table_widget_scroll(widget, COLS);
}

const struct table_column *task_rows_column(const struct task_rows *table)
{
	return table->widget.count ? &table->widget.items[table->widget.selected].column : NULL;
}

void task_rows_draw(const struct task_rows *table, const struct cursor *cursor, const char *if_empty)
{
	struct area rows = rows_area(table);

	table_widget_draw_titles(&table->widget, table->area.top);
	if (table->summary.row && rows.height >= 0)
		table_widget_draw_row(&table->widget, rows.top - 1, &table->summary, A_BOLD);
	if (table->list.lines.count == 0 && rows.height > 0)
		canvas_put(table->widget.canvas, rows.top, 1, A_NORMAL, if_empty);
	table_widget_draw_rows(&table->widget, rows, rows_of(table), cursor);
}

/* What the rows that are no tasks or CPUs stand for. */
static const char *const row_meanings[] = {
	[ROW_UNATTRIBUTED_IN_PROCESS] = "what threads or children used that exited before they were read",
	[ROW_UNATTRIBUTED_IN_TARGET] = "what processes used that exited before they were read",
	[ROW_EXITED_EARLIER] = "the totals of the exited tasks that are no longer listed",
	[ROW_GROUP] = NULL,
};

static const char *why_unknown(const struct task_line *line, const struct table_column *column, enum value_state state)
{
	const struct task *task = &line->row->task;

	if (column->spec->is_figure)
		return !line->row->process->cgroup
		               ? "applies to cgroups only"
		               : "is not known: the cgroup's CPU controller was not read, or only once so far";
	if (task->kind == ROW_GROUP && column->event && figure_is_level(column->event->figure) &&
	    column->options.mode == MODE_TOTAL)
		return "is not the sum of the processes' peaks; D charts the group's size";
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
	if (state == VALUE_NONE && column->metric && metric_share(column->metric) != SHARE_NONE)
		return "is not defined here: no pipeline slots were counted, as when nothing has run";
	if (column->metric && state == VALUE_NOT_COUNTED)
		return "needs all its events over the same time; z restarts the totals together";
	if (state == VALUE_NONE && column->metric)
		return "is not defined here: it divides by zero, or an event does not apply";
	if (state == VALUE_NONE)
		return column->event ? "was not being counted then" : "applies to threads only";
	return task->state == STATE_EXITED ? "is not known: the figure went with the thread"
	                                   : "was not being counted in this interval";
}

void task_rows_explain_cell(const struct task_line *line, const struct table_column *column, char *text, size_t size)
{
	struct count value = table_column_is_figure(column) ? table_read(column, line).count : count_exact(0, 0);
	const struct event *event = column->event;
	const char *title = column->title;
	struct breakdown breakdown = column->spec->drawing == DRAW_BREAKDOWN ? task_columns_breakdown(column, line)
	                                                                     : (struct breakdown){ 0 };

	if (breakdown_is_known(&breakdown)) {
		breakdown_tell_briefly(&breakdown, text, size);
		return;
	}
	if (row_meanings[line->row->task.kind] && count_is_known(value)) {
		text_append(text, size, "%s", row_meanings[line->row->task.kind]);
		return;
	}
	if (value.state == VALUE_ESTIMATED && column->spec->is_figure)
		text_append(text, size, "%s is an estimate: it was throttled on several CPUs or levels at once", title);
	else if (value.state == VALUE_ESTIMATED)
		text_append(text, size, "%s is %s: it was counted %.4g%% of the time", title,
		            value.may_be_high ? "an estimate" : "at least this", 100 * count_coverage(value));
	else if (value.state != VALUE_EXACT)
		text_append(text, size, "%s %s", title, why_unknown(line, column, value.state));
	else if ((is_named(column, "name") || is_named(column, "COMMAND")) && line->row->process &&
	         line->row->process->command_line)
		text_append(text, size, "%s", line->row->process->command_line);
	else
		text_append(text, size, "%s: %s", title, column->help);
	if (event && value.state == VALUE_EXACT)
		text_append(text, size, " (%s, from %s)", event_scope_name(event->scope),
		            event->via_perf ? "perf" : "/proc");
}

static void explain_change(const struct task_rows *table, const struct task_line *line, char *text, size_t size)
{
	const struct table_column *column = task_rows_column(table);
	struct task_diff change = change_in(table, column, line);
	char shown[NUMBER_SIZE];
	char baseline[NUMBER_SIZE];

	number_format_count(shown, change.shown, column->unit);
	number_format_count(baseline, change.baseline, column->unit);
	text_append(text, size, "%s: %s is %s here and %s in the baseline%s", line->row->task.name, column->title,
	            shown, baseline,
	            change.is_new    ? ", which lacks this task"
	            : change.is_gone ? "; the task is not here"
	                             : "");
}

/* A cgroup's whole path, and whose quota it has. */
static void explain_cgroup(const struct task_line *line, char *text, size_t size)
{
	const char *path = line->row->process->cgroup;
	struct cgroup_limit limit = cgroup_limits_find(&line->snapshot->cgroups, path);
	char owner[TASK_NAME_SIZE];

	cgroup_name_shorten(limit.owner, owner, sizeof owner);
	if (limit.owner && strcmp(limit.owner, path) != 0)
		text_append(text, size, "limited by %s: ", owner);
	text_append(text, size, "%s", path);
}

void task_rows_explain(const struct task_rows *table, const struct task_line *line, const struct inspection *inspection,
                       char *text, size_t size)
{
	const struct table_column *column = task_rows_column(table);
	const struct task *task = &line->row->task;
	char cell[1024] = "";

	if (table->settings.baseline && table_column_is_figure(column)) {
		explain_change(table, line, text, size);
		return;
	}
	struct table_column as_shown = table_column_in_mode(column, mode_for(table, line));

	task_rows_explain_cell(line, &as_shown, cell, sizeof cell);
	if (task->kind == ROW_GROUP && line->row->process->cgroup)
		explain_cgroup(line, text, size);
	else if (task->kind == ROW_GROUP && task->life == ROW_JUST_ENDED && table->settings.mode != MODE_TOTAL)
		text_append(text, size, "these ended in this interval; Enter lists them");
	else if (task->state == STATE_EXITED && !row_meanings[task->kind])
		text_append(text, size, "%s has exited%s", task->name,
		            mode_for(table, line) != table->settings.mode ? ", so its totals are in brackets" : "");
	else if (inspection->task.serial == task->serial && *inspection->activity)
		text_append(text, size, "%s: %s", task->name, inspection->activity);
	/* Names and even the start of command lines often look alike, so the whole line is the first thing to tell. */
	if (!*text && !*table->chosen_column && task->kind == ROW_PROCESS && line->row->process->command_line &&
	    table_read(&as_shown, line).count.state == VALUE_EXACT) {
		text_append(text, size, "%s  %s", line->row->process->user, line->row->process->command_line);
		return;
	}
	/* If only one of the two fits, the cell wins once the user has chosen a column. */
	if (*text && text_width(text) + text_width(cell) + 3 <= COLS)
		text_append(text, size, "; %s", cell);
	else if (!*text || *table->chosen_column)
		snprintf(text, size, "%s", cell);
}

static void choose_column(struct task_rows *table, size_t position)
{
	if (position < table->widget.count)
		snprintf(table->chosen_column, COLUMN_TITLE_SIZE, "%s", table->widget.items[position].column.name);
}

/* In the name column, a name that does not fit scrolls before the selection moves on. True if it has scrolled. */
static bool scroll_name(const struct task_rows *table, struct cursor *cursor, enum motion motion)
{
	const struct table_column *column = task_rows_column(table);
	char rest[CELL_TEXT_SIZE];

	if (table->widget.selected != name_position(table) || table->list.lines.count == 0)
		return false;
	cell_to_text(read_cell(table, column, &table->list.lines.items[cursor->line]), rest, sizeof rest);
	if (motion == MOVE_LEFT ? cursor->text_offset == 0 : text_width(rest) <= column->width) {
		cursor->text_offset = 0;
		return false;
	}
	cursor->text_offset += motion == MOVE_LEFT ? -TEXT_STEP : TEXT_STEP;
	return true;
}

void task_rows_move(struct task_rows *table, struct cursor *cursor, enum motion motion)
{
	if (motion != MOVE_LEFT && motion != MOVE_RIGHT)
		cursor_move(cursor, table->list.lines.count, rows_area(table).height, motion);
	else if (!scroll_name(table, cursor, motion))
		choose_column(table, motion == MOVE_LEFT ? table->widget.selected - 1 : table->widget.selected + 1);
}

bool task_rows_click(struct task_rows *table, struct cursor *cursor, int y, int x, struct task_settings *order)
{
	int position = table_widget_column_at(&table->widget, x);

	if (position >= 0)
		choose_column(table, (size_t)position);
	if (position >= 0 && y == table->area.top && table->widget.items[position].column.spec->drawing == DRAW_VALUE) {
		order->reversed = table->widget.items[position].is_sorted && !order->reversed;
		memcpy(order->sort, table->chosen_column, sizeof order->sort);
	}
	return cursor_click(cursor, table->list.lines.count, y - rows_area(table).top);
}
