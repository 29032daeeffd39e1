/* One row's figures, each with its history. For a thread also what it is doing, and its hottest functions. */
#include <math.h>
#include <string.h>

#include "src/base/text.h"
#include "ui/screen/view_common/profile_page.h"
#include "ui/screen/view_common/task_view.h"
#include "ui/screen/widgets/breakdown_bar.h"
#include "ui/screen/widgets/chart.h"
#include "ui/screen/widgets/profile_rows.h"
#include "ui/screen/widgets/task_rows.h"
#include "ui/table/profile/profile_summary.h"

enum {
	TALLEST_CHART = 5,
	FEWEST_FUNCTION_LINES = 3,
	MOST_FUNCTION_LINES = 9,
	VALUE_WIDTH = 8,
	LONGEST_LABEL = 28,
	TIME_BAR_WIDTH = 24,
};

struct detail_state {
	struct task_view opened;

	/* The rest is worked out by prepare(). */
	struct task_line line;
	struct table_columns columns; /* Each is a row of this view. */
	struct vector prose; /* Owned lines, to draw above the figures. */
	struct breakdown breakdown;
	struct vector verdict; /* Owned lines on the breakdown, if the top-down shares are counted. */
	struct area figures_area, functions_area;
	int chart_height, label_width;
	struct build_stamp stamp;
	struct hotspots functions;
};

static struct detail_state *state_of(const struct view *view)
{
	return (struct detail_state *)view;
}

static void open_view(struct view *view)
{
	view->screen->sampling.is_detail_open = true;
}

static void close_view(struct view *view)
{
	struct detail_state *state = state_of(view);

	view->screen->sampling.is_detail_open = false;
	snapshot_release(state->opened.snapshot);
	vector_free_items(&state->prose);
	vector_free_items(&state->verdict);
	hotspots_free(&state->functions);
}

static void describe(const struct view *view, struct heading *heading)
{
	task_view_describe_row(&state_of(view)->opened, heading);
	heading->threads = 0;
	heading->has_peaks = true;
}

static void write_prose(const struct timeline *timeline, const struct task_line *line, struct vector *prose)
{
	const struct task *task = &line->row->task;
	const struct inspection *inspection = &timeline->inspection;
	bool is_inspected = inspection->task.serial == task->serial;
	char text[1024] = "";

	text_append(text, sizeof text, "thread %d of %s (%d), user %s, last on CPU %d", task->tid,
	            line->process->task.name, task->pid, line->process->process->user, task->processor);
	if (is_inspected && *inspection->affinity)
		text_append(text, sizeof text, ", allowed on %s", inspection->affinity);
	canvas_wrap(text, COLS - 2, 2, prose);
	if (task->state == STATE_EXITED)
		snprintf(text, sizeof text, "now: exited; the totals are final");
	else if (timeline_is_past(timeline))
		snprintf(text, sizeof text, "then: in state %c; what a thread was blocked in is not kept", task->state);
	else
		snprintf(text, sizeof text, "now: %s",
		         is_inspected && *inspection->activity ? inspection->activity : "-");
	if (is_inspected && *inspection->activity_refusal)
		text_append(text, sizeof text, " (system call not shown: %s)", inspection->activity_refusal);
	canvas_wrap(text, COLS - 2, 5, prose);
	if (is_inspected && *inspection->counter_refusal) {
		snprintf(text, sizeof text, "no counters: %s", inspection->counter_refusal);
		canvas_wrap(text, COLS - 2, 2, prose);
	}
}

static bool shows_totals(const struct screen *screen, const struct task_line *line)
{
	return line->row->task.state == STATE_EXITED || screen->display.table.mode == MODE_TOTAL;
}

static void write_verdict(struct detail_state *state)
{
	const struct screen *screen = state->opened.view.screen;
	struct table_column column =
		table_column_in_mode(state->columns.items, shows_totals(screen, &state->line) ? MODE_TOTAL : MODE_RATE);
	char text[512] = "";

	vector_free_items(&state->verdict);
	if (!breakdown_applies(column.options.metrics, column.options.events))
		return;
	state->breakdown = task_columns_breakdown(&column, &state->line);
	if (!breakdown_is_known(&state->breakdown)) {
		canvas_wrap("No top-down shares: it has not run, or was not counted.", COLS - 2, 0, &state->verdict);
		return;
	}
	breakdown_tell(&state->breakdown, text, sizeof text);
	bool can_sample = source_link_can(&screen->link, SOURCE_CAN_SAMPLE) && !timeline_is_past(&screen->timeline) &&
	                  state->line.row->task.state != STATE_EXITED;

	text_append(text, sizeof text, ".%s", can_sample ? " B shows where." : "");
	canvas_wrap(text, COLS - 2, 0, &state->verdict);
}

static void share_out_body(struct detail_state *state, struct area body)
{
	/* The prose and the verdict each have a bar. An empty line and the titles follow. */
	int lines = (int)(state->prose.count + (state->prose.count > 0) + state->verdict.count +
	                  (state->verdict.count > 0));
	int above = lines + (lines ? 2 : 1);
	int below = body.height - above;
	int functions =
		state->prose.count && below > 2 * FEWEST_FUNCTION_LINES
			? (int)fmin(fmax(below - (int)state->columns.count, FEWEST_FUNCTION_LINES), MOST_FUNCTION_LINES)
			: 0;

	state->figures_area = (struct area){ body.top + above, below - functions };
	state->functions_area = (struct area){ body.top + body.height - functions, functions };
	state->chart_height =
		(int)fmin(fmax((double)state->figures_area.height / (double)state->columns.count, 1), TALLEST_CHART);
	state->label_width = 0;
	for (size_t i = 0; i < state->columns.count; i++)
		state->label_width =
			(int)fmin(fmax(state->label_width, text_width(state->columns.items[i].title)), LONGEST_LABEL);
}

static unsigned variant_for(const struct detail_state *state)
{
	const struct row *row = state->line.row;

	if (row->task.kind == ROW_GROUP)
		return GROUPS_DETAIL | (row->process->cgroup ? GROUPS_OF_CGROUPS : 0);
	return state->opened.view.screen->display.table.of_cpus ? CPUS_DETAIL : TASKS_DETAIL;
}

static bool is_level(const struct table_column *column)
{
	return column->event && figure_is_level(column->event->figure);
}

/* A thread has no memory of its own, so its levels are those of its process. */
static struct task_line line_for(const struct detail_state *state, const struct table_column *column)
{
	struct task_line line = state->line;

	line.row = is_level(column) ? line.process : line.row;
	return line;
}

static void prepare(struct view *view)
{
	struct detail_state *state = state_of(view);
	struct screen *screen = view->screen;
	struct sampling_control *sampling = &screen->sampling;

	state->line = task_view_line(&state->opened);
	const struct task *task = &state->line.row->task;
	struct profile_query query = { .recent = sampling->query.recent,
		                       .by_self = true,
		                       .credits_inlined = sampling->query.credits_inlined,
		                       .only_tid = task->tid };

	table_columns_make(&state->columns, &task_columns,
	                   (struct table_options){ AUDIENCE_SCREEN, variant_for(state), MODE_RATE,
	                                           plan_editor_shown_events(&screen->editor, state->line.snapshot),
	                                           .metrics = screen->display.table.metrics });
	vector_free_items(&state->prose);
	if (task->kind == ROW_THREAD) {
		write_prose(&screen->timeline, &state->line, &state->prose);
		sampling_control_sample_detail(sampling, task);
	}
	write_verdict(state);
	share_out_body(state, screen->body);
	cursor_scroll(&view->cursor, state->columns.count, state->figures_area.height / state->chart_height);
	view->selected = (struct task_selection){
		.settings = screen->display.table,
		.only_row = line_for(state, &state->columns.items[view->cursor.line]).row->task.serial
	};
	view->selected.settings.groups = state->opened.groups;
	task_view_select(view, &state->line, &state->columns.items[view->cursor.line]);
	if (profile_page_restamp(&state->stamp, sampling, &query) && sampling->shown)
		hotspots_build(&state->functions, sampling->shown, &query);
}

static void draw_time_split(const struct screen *screen, const struct task_line *line, int y)
{
	struct time_split split = snapshot_time_split(line->snapshot, line->row,
	                                              shows_totals(screen, line) ? PERIOD_TOTAL : PERIOD_INTERVAL);
	const struct count *parts[] = { &split.running, &split.waiting, &split.blocked };
	const char *const names[] = { "running", "waiting for a CPU", "blocked" };
	const attr_t styles[] = { screen->canvas.running, screen->canvas.waiting, A_NORMAL };
	int width = COLS - 60 > TIME_BAR_WIDTH ? TIME_BAR_WIDTH : COLS - 60;
	int x = count_is_known(split.blocked) && width > 0 ? width + 2 : 1;
	char text[NUMBER_SIZE];

	chart_time_bar(&screen->canvas, (struct chart_box){ y, 1, width, 1 }, split);
	for (size_t i = 0; i < COUNT_OF(parts); i++) {
		number_format_count(text, *parts[i], UNIT_TIME);
		x = canvas_print(&screen->canvas, y, x, styles[i], "%s %s  ", names[i], text);
	}
}

static int chart_x(const struct detail_state *state)
{
	return 1 + state->label_width + 3 * (1 + VALUE_WIDTH) + 2;
}

static void read_series(const struct detail_state *state, const struct table_column *column, int length,
                        struct series *series)
{
	struct chart_source source = task_view_charts(&state->opened);
	struct task_line line = line_for(state, column);

	chart_series(series, &source, task_list_key(&line), column, length);
}

/* A row of the table of figures: a column of the task table, turned on its side. */
struct figure_row {
	const struct table_column *figure;
	struct task_line line;
	struct series series;
};

COLUMN_READER(read_label, cell_text(((const struct figure_row *)row)->figure->title));

static struct cell read_in_mode(const struct table_column *column, const void *data)
{
	const struct figure_row *row = data;
	struct table_column figure = table_column_in_mode(row->figure, (enum count_mode)column->spec->offset);

	/* A size or its growth adds up to nothing. */
	return cell_if(!is_level(&figure) || figure.options.mode != MODE_TOTAL, table_read(&figure, &row->line));
}

static struct cell read_peak(const struct table_column *column, const void *data)
{
	const struct figure_row *row = data;

	return (struct cell){ CELL_NUMBER, .count = row->series.peak, row->figure->unit };
}

static const struct column_spec figure_specs[] = {
	{ NULL, "", read_label, .unit = UNIT_TEXT },
	{ NULL, "NOW", read_in_mode, .offset = MODE_RATE, .width = VALUE_WIDTH },
	{ NULL, "TOTAL", read_in_mode, .offset = MODE_TOTAL, .width = VALUE_WIDTH },
	{ NULL, "PEAK", read_peak, .width = VALUE_WIDTH },
};

/* `y` is the lowest line of the figure's chart. */
static void draw_figure(const struct detail_state *state, const struct table_widget *widget,
                        const struct table_column *figure, int y)
{
	struct figure_row row = { figure, .line = line_for(state, figure) };
	int x = chart_x(state);
	int height = state->chart_height - (state->chart_height > 1); /* A line stays free between tall charts. */

	read_series(state, figure, COLS - 1 - x, &row.series);
	table_widget_draw_row(widget, y, &row, figure == state->opened.view.selected.column ? A_REVERSE : A_NORMAL);
	canvas_print(widget->canvas, y, x - 1, A_NORMAL, "%*s", COLS - x + 1,
	             ""); /* The selection ends before the chart. */
	chart_draw(widget->canvas, (struct chart_box){ y - height + 1, x, COLS - 1 - x, height }, &row.series,
	           figure->unit);
}

static void draw_figures(const struct detail_state *state)
{
	const struct canvas *canvas = &state->opened.view.screen->canvas;
	int y = state->figures_area.top - 1;
	char span[NUMBER_SIZE];
	struct series series;
	struct table_columns columns;
	struct table_widget widget;

	table_columns_make(&columns, &(struct table){ figure_specs, .count = COUNT_OF(figure_specs) },
	                   (struct table_options){ .audience = AUDIENCE_SCREEN });
	columns.items->width = state->label_width;
	table_widget_init(&widget, canvas, &columns, NULL);
	table_widget_arrange(&widget, COLS);
	table_widget_draw_titles(&widget, y);
	read_series(state, state->columns.items, (int)fmax(COLS - 1 - chart_x(state), 1), &series);
	number_format(span, (double)series.span_ns, UNIT_TIME);
	if (COLS - 4 - text_width(span) > chart_x(state))
		canvas_print(canvas, y, COLS - 6 - text_width(span), canvas->titles, "LAST %s", span);
	for (size_t i = state->opened.view.cursor.top;
	     i < state->columns.count && (y += state->chart_height) < state->functions_area.top; i++)
		draw_figure(state, &widget, &state->columns.items[i], y);
}

/* NULL if there are functions to list. */
static const char *why_no_functions(const struct detail_state *state)
{
	const struct sampling_control *sampling = &state->opened.view.screen->sampling;
	const struct timeline *timeline = sampling->timeline;
	const struct task *task = &state->line.row->task;
	bool is_over = timeline->link->has_ended || timeline_is_past(timeline) || task->state == STATE_EXITED;

	if (*sampling->detail_refusal.message)
		return sampling->detail_refusal.message;
	if (!sampling_control_covers(sampling, task) || sampling->syscalls ||
	    (!sampling->shown && (sampling->asked.purpose == SAMPLING_OFF || timeline_is_past(timeline))))
		return is_over ? "it was not sampled" : "it is not sampled now; p samples it";
	if (!sampling->shown)
		return "sampling...";
	if (state->functions.rows.count == 0)
		return is_over ? "it has no samples" : "no samples yet, as it has hardly run";
	return NULL;
}

/* Draws from column `x` of the area's first line, and on below if need be. Returns the first free line. */
static int draw_sampling_summary(const struct screen *screen, struct area area, int x)
{
	struct vector phrases = { 0 };
	int y = area.top;

	profile_summary_samples(screen->sampling.shown, false, &phrases);
	VECTOR_EACH (const char, phrase, &phrases) {
		if (x + text_width(phrase) + 2 >= COLS) {
			y++;
			x = -1;
		}
		if (y < area.top + area.height)
			x = canvas_put(&screen->canvas, y, x + 2, A_NORMAL, phrase);
	}
	vector_free_items(&phrases);
	return y + 1;
}

static void draw_functions(const struct detail_state *state)
{
	const struct screen *screen = state->opened.view.screen;
	struct area area = state->functions_area;
	struct profile_context context = { screen->sampling.shown, state->stamp.query, .sum = state->functions.sum };
	struct table_widget widget;
	int x = canvas_put(&screen->canvas, area.top, 1, A_BOLD, "HOTTEST FUNCTIONS");

	if (why_no_functions(state)) {
		canvas_paragraph(&screen->canvas, (struct area){ area.top + 1, area.height - 1 },
		                 why_no_functions(state));
		return;
	}
	int y = draw_sampling_summary(screen, area, x);

	profile_rows_lay_out(&widget, &screen->canvas, &context, NULL);
	if (area.top + area.height - y > FEWEST_FUNCTION_LINES) /* Where room is short, a row is worth more. */
		table_widget_draw_titles(&widget, y++);
	for (size_t i = 0; y < area.top + area.height && i < state->functions.rows.count; i++)
		if (state->functions.rows.items[i].self.samples > 0)
			table_widget_draw_row(&widget, y++, &state->functions.rows.items[i], A_NORMAL);
}

static void draw(struct view *view)
{
	const struct detail_state *state = state_of(view);
	const struct screen *screen = view->screen;
	int bottom = screen->body.top + screen->body.height;
	int y = screen->body.top;
	char explanation[1024] = "";

	VECTOR_EACH (const char, text, &state->prose)
		if (y < bottom)
			canvas_put(&screen->canvas, y++, 1, A_NORMAL, text);
	if (state->prose.count && y < bottom)
		draw_time_split(screen, &state->line, y++);
	if (state->verdict.count && y < bottom)
		breakdown_bar_draw_line(&screen->canvas, y++, &state->breakdown);
	VECTOR_EACH (const char, text, &state->verdict)
		if (y < bottom)
			canvas_put(&screen->canvas, y++, 1, A_NORMAL, text);
	if (state->figures_area.height > 0)
		draw_figures(state);
	if (state->functions_area.height > 0)
		draw_functions(state);
	struct task_line line = line_for(state, view->selected.column);

	if (line.row != state->line.row)
		strcpy(explanation, "of the whole process: ");
	task_rows_explain_cell(&line, view->selected.column, explanation, sizeof explanation);
	canvas_explain(&screen->canvas, explanation);
}

static void move_selection(struct view *view, enum motion motion)
{
	cursor_move(&view->cursor, state_of(view)->columns.count, view->screen->body.height, motion);
}

static bool click(struct view *view, int y, int x)
{
	const struct detail_state *state = state_of(view);

	if (y >= state->figures_area.top && y < state->functions_area.top)
		cursor_click(&view->cursor, state->columns.count, (y - state->figures_area.top) / state->chart_height);
	return y >= state->functions_area.top;
}

static const struct action actions[] = {
	{ "functions", "Enter", NEEDS_NOTHING, "open the row's whole profile", .run = task_view_profile,
	  .object = task_view_profiled_event },
	{ .run = NULL },
};

static const struct key_group keys = { "In a row's detail", "tasks", .actions = actions };

static void export_view(const struct view *view, struct page *page)
{
	const struct task_view *opened = &state_of(view)->opened;
	struct page_tasks *tasks = page->tasks;

	page->view = RUN_TASKS;
	if (opened->groups.by || tasks->settings.of_cpus)
		return;
	tasks->snapshot = opened->snapshot;
	tasks->settings.groups = (struct group_query){ 0 };
	tasks->settings.nesting = NESTING_TREE;
	tasks->settings.only_process = opened->key.process;
}

const struct view_type detail_view = {
	.name = "detail",
	.size = sizeof(struct detail_state),
	.shows_measurements = true,
	.keys = { &keys, &task_keys },
	.key_bar = "Enter, Esc, [ ], e, s, =, x, Space, ^, F9",
	.open = open_view,
	.close = close_view,
	.sync = task_view_sync,
	.describe = describe,
	.prepare = prepare,
	.draw = draw,
	.move = move_selection,
	.click = click,
	.export = export_view,
};
