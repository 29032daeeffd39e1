#include "ui/screen/cells.h"

#include <errno.h>
#include <math.h>
#include <string.h>

#include "src/base/text.h"
#include "ui/screen/widgets/chart.h"
#include "ui/table/task_diff.h"

static bool is_named(const struct column *column, const char *name)
{
	return column->type->name && strcmp(column->type->name, name) == 0;
}

static bool is_tree(const struct screen *screen)
{
	return screen->view == VIEW_TASKS && screen->setup.settings.nesting == NESTING_TREE;
}

static bool compares(const struct screen *screen)
{
	return screen->baseline.snapshot && screen->view <= VIEW_THREADS;
}

static struct task_diff change_in(const struct screen *screen, const struct column *column,
                                  const struct task_line *line)
{
	return task_diff_of(column, line, (struct snapshot_pair){ state_snapshot(screen), screen->baseline.snapshot },
	                    screen->setup.settings.mode);
}

/* Only the baseline has it. */
static bool is_gone(const struct screen *screen, const struct task_line *line)
{
	return line->snapshot != state_snapshot(screen);
}

/* An exited task's rates are all zero; what it leaves behind is its totals. */
static enum count_mode mode_for(const struct screen *screen, const struct task_line *line)
{
	return line->row->task.life == ROW_LINGERING && !compares(screen) ? MODE_TOTAL : screen->setup.settings.mode;
}

void cells_text(const struct screen *screen, const struct column *column, const struct task_line *line,
                char text[SHOWN_TEXT_SIZE])
{
	const struct row *row = line->row;
	enum count_mode mode = mode_for(screen, line);
	char cell[CELL_SIZE];

	column_cell(column, line, mode, cell);
	if (compares(screen) && column_is_figure(column)) {
		number_format_change(text, change_in(screen, column, line).difference, column_unit(column, mode));
	} else if (is_gone(screen, line) && is_named(column, "state")) {
		*text = '\0';
	} else if (is_named(column, "name")) {
		bool whole = screen->setup.preferences.command_lines && row->process && row->process->command_line;

		snprintf(text, SHOWN_TEXT_SIZE, "%s%s", is_tree(screen) && !row->process ? "  " : "",
		         whole ? row->process->command_line : cell);
	} else if (is_named(column, "pid") && !row->process) {
		snprintf(text, SHOWN_TEXT_SIZE, "%.0d", row->task.tid); /* 0 prints as nothing. */
	} else {
		bool final = column_is_figure(column) && mode != screen->setup.settings.mode && *cell != '-';

		snprintf(text, SHOWN_TEXT_SIZE, final ? "[%s]" : "%s", cell);
	}
}

void cells_title(const struct screen *screen, const struct column *column, char title[COLUMN_TITLE_SIZE])
{
	column_title(column, screen->setup.settings.mode, title);
	if (is_tree(screen) && is_named(column, "pid"))
		stpcpy(title, "PID/TID");
	else if (screen->view == VIEW_TASKS && screen->setup.preferences.command_lines && is_named(column, "name"))
		stpcpy(title, "COMMAND");
}

static void draw_chart(struct screen *screen, const struct placed_column *item, int y, const struct task_line *line)
{
	struct chart_box box = { y, item->x, item->width, 1 };
	struct series series;

	if (item->column.type->drawing == DRAW_TIME_BAR) {
		enum period period = screen->setup.settings.mode == MODE_TOTAL ? PERIOD_TOTAL : PERIOD_INTERVAL;

		if (!is_gone(screen, line))
			chart_time_bar(&screen->canvas, box, snapshot_time_split(line->snapshot, line->row, period));
		return;
	}
	chart_series(&series, &screen->history, state_present(screen), task_list_key(line), &item->column, item->width);
	canvas_print(&screen->canvas, y, item->x + item->width - series.length, A_NORMAL, "%*s", series.length, "");
	chart_draw(&screen->canvas, box, &series, fmax(series.peak.number, 100));
}

void cells_draw_line(struct screen *screen, int y, const struct task_line *line, bool selected, bool summary)
{
	const struct canvas *canvas = &screen->canvas;
	attr_t style = summary                                                          ? A_BOLD
	               : line->row->task.state == STATE_EXITED || is_gone(screen, line) ? A_DIM
	                                                                                : A_NORMAL;
	char text[SHOWN_TEXT_SIZE];

	if (selected) {
		style = A_REVERSE;
		canvas_fill(y, style);
	}
	for (size_t i = 0; i < screen->layout.count; i++) {
		const struct placed_column *item = &screen->layout.items[i];
		attr_t cell_style = selected && i == screen->column ? style | A_BOLD | A_UNDERLINE : style;
		bool is_name = is_named(&item->column, "name");

		if (item->x < 0)
			continue;
		if (item->column.type->drawing != DRAW_VALUE) {
			draw_chart(screen, item, y, line);
			continue;
		}
		cells_text(screen, &item->column, line, text);
		const char *shown = is_name ? text + text_fit(text, state_cursor(screen)->text_offset) : text;

		if (item->column.type->text)
			canvas_put_until(canvas, y, item->x, item->x + item->width, cell_style,
			                 summary && is_name ? "(all threads)" : shown);
		else
			canvas_put_right(canvas, y, item->x + item->width, cell_style, shown);
	}
}

/* What the rows that are no tasks or CPUs stand for. */
static const char *const kinds[] = {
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
	if (kinds[task->kind])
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

static void explain_cell(const struct screen *screen, const struct task_line *line, const struct column *column,
                         char *text, size_t size)
{
	enum count_mode mode = screen->view == VIEW_DETAIL ? MODE_RATE : mode_for(screen, line);
	struct count value = column_is_figure(column) ? column_value(column, line, mode) : count_exact(0, 0);
	const struct event *event = column->event;
	char title[COLUMN_TITLE_SIZE];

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

static void explain_change(const struct screen *screen, const struct task_line *line, const struct column *column,
                           char *text, size_t size)
{
	enum count_mode mode = screen->setup.settings.mode;
	struct task_diff change = change_in(screen, column, line);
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

void cells_explain(const struct screen *screen, char *text, size_t size)
{
	const struct task_line *line = state_line(screen);
	const struct column *column = state_column(screen);

	*text = '\0';
	if (!line || !column)
		return;
	const struct task *task = &line->row->task;
	bool in_table = screen->view != VIEW_DETAIL;

	if (compares(screen) && column_is_figure(column)) {
		explain_change(screen, line, column, text, size);
		return;
	}
	if (kinds[task->kind] &&
	    (!column_is_figure(column) || count_is_known(column_value(column, line, mode_for(screen, line))))) {
		text_append(text, size, "%s", kinds[task->kind]);
		return;
	}
	char cell[1024] = "";

	explain_cell(screen, line, column, cell, sizeof cell);
	if (in_table && task->state == STATE_EXITED)
		text_append(text, size, "%s has exited%s", task->name,
		            mode_for(screen, line) != screen->setup.settings.mode ? ", so its totals are in brackets"
		                                                                  : "");
	else if (in_table && screen->inspection.task.serial == task->serial && *screen->inspection.activity)
		text_append(text, size, "%s: %s", task->name, screen->inspection.activity);
	/* If only one fits, the cell wins once the user has chosen a column. */
	if (*text && text_width(text) + text_width(cell) + 3 <= COLS)
		text_append(text, size, "; %s", cell);
	else if (!*text || *screen->cursors[screen->view].column)
		snprintf(text, size, "%s", cell);
}
