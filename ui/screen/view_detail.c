/* One thread: what it is doing, where its time went, each figure with its history, and its hottest functions. */
#include <math.h>
#include <stdlib.h>

#include "src/base/clock.h"
#include "src/base/text.h"
#include "ui/screen/hottest.h"
#include "ui/screen/view.h"
#include "ui/screen/widgets/chart.h"

enum {
	TALLEST_CHART = 5,
	FEWEST_FUNCTION_LINES = 3,
	MOST_FUNCTION_LINES = 9,
	VALUE_WIDTH = 9,
	LONGEST_LABEL = 28,
	TIME_BAR_WIDTH = 24
};

/* The lines of prose above the figures. */
static void describe(const struct screen *screen, const struct task_line *line, struct vector *lines)
{
	const struct task *task = &line->row->task;
	const struct inspection *inspection = &screen->inspection;
	bool inspected = inspection->task.serial == task->serial;
	char text[1024] = "";

	if (task->kind != ROW_THREAD)
		return;
	text_append(text, sizeof text, "thread %d of %s (%d), user %s, last on CPU %d", task->tid,
	            line->process->task.name, task->pid, line->process->process->user, task->processor);
	if (inspected && *inspection->affinity)
		text_append(text, sizeof text, ", allowed on %s", inspection->affinity);
	canvas_wrap(text, COLS - 2, 2, lines);
	snprintf(text, sizeof text, "now: %s",
	         task->state == STATE_EXITED          ? "exited; the totals are final"
	         : inspected && *inspection->activity ? inspection->activity
	                                              : "-");
	if ((screen->is_rewound || state_is_replay(screen)) && task->state != STATE_EXITED)
		snprintf(text, sizeof text, "then: in state %c; what a thread was blocked in is not kept", task->state);
	if (inspected && *inspection->activity_refusal)
		text_append(text, sizeof text, " (system call not shown: %s)", inspection->activity_refusal);
	canvas_wrap(text, COLS - 2, 5, lines);
	if (inspected && *inspection->counter_refusal) {
		snprintf(text, sizeof text, "no counters: %s", inspection->counter_refusal);
		canvas_wrap(text, COLS - 2, 2, lines);
	}
}

struct geometry {
	struct area figures, functions;
	int chart_height;
	int label_width;
};

static struct geometry measure(const struct screen *screen, size_t prose_lines)
{
	/* After the prose come the time bar, an empty line and the titles. */
	int above = (int)prose_lines + (prose_lines ? 3 : 1);
	int below = screen->body.height - above;
	int functions =
		prose_lines && below > 2 * FEWEST_FUNCTION_LINES
			? (int)fmin(fmax(below - (int)screen->layout.count, FEWEST_FUNCTION_LINES), MOST_FUNCTION_LINES)
			: 0;
	struct geometry geometry = { { screen->body.top + above, below - functions },
		                     { screen->body.top + screen->body.height - functions, functions },
		                     1,
		                     0 };
	char title[COLUMN_TITLE_SIZE];

	geometry.chart_height = (int)fmin(
		fmax(floor((double)geometry.figures.height / (double)screen->layout.count), 1), TALLEST_CHART);
	for (size_t i = 0; i < screen->layout.count; i++) {
		column_title(&screen->layout.items[i].column, MODE_RATE, title);
		geometry.label_width = (int)fmin(fmax(geometry.label_width, text_width(title)), LONGEST_LABEL);
	}
	return geometry;
}

static struct geometry present_geometry(const struct screen *screen)
{
	struct vector prose = { 0 };

	describe(screen, state_line(screen), &prose);
	struct geometry geometry = measure(screen, prose.count);

	vector_free_items(&prose);
	return geometry;
}

static void prepare(struct screen *screen)
{
	const struct snapshot *snapshot = state_snapshot(screen);
	struct cursor *cursor = state_cursor(screen);
	struct columns columns;

	task_list_set_one(&screen->table, (struct task_line){ snapshot, snapshot_find(snapshot, screen->opened),
	                                                      row_find(&snapshot->processes, screen->opened.process) });
	state_make_columns(screen, snapshot, &columns);
	screen->layout.count = columns.count;
	for (size_t i = 0; i < columns.count; i++)
		screen->layout.items[i] = (struct placed_column){ .column = columns.items[i] };
	screen->column = cursor->line = view_step(cursor->line, columns.count, 0, MOVE_LEFT);
	struct geometry geometry = present_geometry(screen);

	cursor->top =
		view_scroll(cursor->top, cursor->line, columns.count, geometry.figures.height / geometry.chart_height);
	hottest_prepare(screen);
}

static void draw_time_split(const struct screen *screen, const struct task_line *line, int y)
{
	bool total = line->row->task.state == STATE_EXITED || screen->setup.settings.mode == MODE_TOTAL;
	struct time_split split =
		snapshot_time_split(line->snapshot, line->row, total ? PERIOD_TOTAL : PERIOD_INTERVAL);
	const struct count *parts[] = { &split.running, &split.waiting, &split.blocked };
	const char *const names[] = { "running", "waiting for a CPU", "blocked" };
	const attr_t styles[] = { screen->canvas.running, screen->canvas.waiting, A_NORMAL };
	int width = COLS - 60 > TIME_BAR_WIDTH ? TIME_BAR_WIDTH : COLS - 60;
	int x = count_is_known(split.blocked) && width > 0 ? width + 2 : 1;
	char text[NUMBER_SIZE];

	chart_time_bar(&screen->canvas, (struct chart_box){ y, 1, width, 1 }, split);
	for (size_t i = 0; i < 3; i++) {
		number_format_count(text, *parts[i], UNIT_TIME);
		x = canvas_print(&screen->canvas, y, x, styles[i], "%s %s  ", names[i], text);
	}
}

static void draw_figure(struct screen *screen, const struct geometry *geometry, size_t index, int top)
{
	const struct canvas *canvas = &screen->canvas;
	const struct column *column = &screen->layout.items[index].column;
	const struct task_line *line = state_line(screen);
	int chart_x = 1 + geometry->label_width + 3 * VALUE_WIDTH + 2;
	int y = top + geometry->chart_height - 1;
	attr_t style = index == screen->column ? A_REVERSE : A_NORMAL;
	char title[COLUMN_TITLE_SIZE];
	char cell[CELL_SIZE];
	struct series series;

	chart_series(&series, &screen->history, state_present(screen), screen->opened, column, COLS - 1 - chart_x);
	canvas_print(canvas, y, 0, style, "%*s", chart_x - 1, "");
	column_title(column, MODE_RATE, title);
	canvas_put_until(canvas, y, 1, 1 + geometry->label_width, style, title);
	column_cell(column, line, MODE_RATE, cell);
	canvas_put_right(canvas, y, chart_x - 2 - 2 * VALUE_WIDTH, style, cell);
	column_cell(column, line, MODE_TOTAL, cell);
	canvas_put_right(canvas, y, chart_x - 2 - VALUE_WIDTH, style, cell);
	number_format_count(cell, series.peak, column_unit(column, MODE_RATE));
	canvas_put_right(canvas, y, chart_x - 2, style, cell);
	/* A line is left free between charts where there is room. Shares of time have one scale, the others their own
	 * peak. */
	int height = geometry->chart_height - (geometry->chart_height > 1);

	chart_draw(canvas, (struct chart_box){ y - height + 1, chart_x, COLS - 1 - chart_x, height }, &series,
	           fmax(series.peak.number, column->type->unit == UNIT_PERCENT ? 100 : 0));
}

static void draw_titles(const struct screen *screen, const struct geometry *geometry)
{
	static const char *const titles[] = { "NOW", "TOTAL", "PEAK" };
	int y = geometry->figures.top - 1;
	int x = 1 + geometry->label_width;
	char span[NUMBER_SIZE];
	struct series series;

	for (size_t i = 0; i < 3; i++)
		canvas_put_right(&screen->canvas, y, x += VALUE_WIDTH, A_BOLD, titles[i]);
	chart_series(&series, &screen->history, state_present(screen), screen->opened, &screen->layout.items->column,
	             COLS - x - 3 > 1 ? COLS - x - 3 : 1);
	number_format(span, (double)series.span_ns, UNIT_TIME);
	if (COLS - 6 - text_width(span) > x)
		canvas_print(&screen->canvas, y, COLS - 6 - text_width(span), A_BOLD, "LAST %s", span);
}

static void draw(struct screen *screen)
{
	int bottom = screen->body.top + screen->body.height;
	int y = screen->body.top;
	struct vector prose = { 0 };

	describe(screen, state_line(screen), &prose);
	struct geometry geometry = measure(screen, prose.count);

	VECTOR_EACH (const char, text, &prose)
		if (y < bottom)
			canvas_put(&screen->canvas, y++, 1, A_NORMAL, text);
	if (prose.count && y < bottom)
		draw_time_split(screen, state_line(screen), y);
	vector_free_items(&prose);
	if (geometry.figures.height > 0)
		draw_titles(screen, &geometry);
	y = geometry.figures.top;
	for (size_t i = state_cursor(screen)->top;
	     i < screen->layout.count && y + geometry.chart_height <= geometry.functions.top; i++) {
		draw_figure(screen, &geometry, i, y);
		y += geometry.chart_height;
	}
	hottest_draw(screen, geometry.functions);
}

static void move_selection(struct screen *screen, enum motion motion)
{
	struct cursor *cursor = state_cursor(screen);

	cursor->line = view_step(cursor->line, screen->layout.count, screen->body.height, motion);
}

static bool click(struct screen *screen, int y, int x)
{
	struct geometry geometry = present_geometry(screen);
	struct cursor *cursor = state_cursor(screen);

	if (y >= geometry.functions.top)
		return true;
	if (y >= geometry.figures.top)
		cursor->line = cursor->top + (size_t)((y - geometry.figures.top) / geometry.chart_height);
	return false;
}

const struct view detail_view = { .prepare = prepare, .draw = draw, .move = move_selection, .click = click };
