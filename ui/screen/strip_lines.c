#include "ui/screen/strip_lines.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "src/base/alloc.h"
#include "src/base/text.h"
#include "ui/screen/screen_state.h"
#include "ui/screen/widgets/chart.h"

enum {
	BARS_LINE,
	MARKS_LINE,
	LINE_COUNT,
};

enum {
	SHORTEST_FOR_STRIP = 18,
	FEWEST_CELLS = 10,
	KEYS_WIDTH = 12, /* Of the words under the strip's end. */
	LABEL_SIZE = 2 * NUMBER_SIZE,
};

/* The bars of an idle target stay low. */
static const double least_top_percent = 20;

/* What the line of marks can have in a cell. A later one hides an earlier one. */
enum strip_mark {
	MARK_NONE,
	MARK_LASTING,
	MARK_GAP,
	MARK_FINDING,
	MARK_SHOWN,
};

struct strip_layout {
	struct strip_cells cells;
	char begin[LABEL_SIZE], end[LABEL_SIZE], scale[LABEL_SIZE];
	double top_percent;
	int x; /* Of the first cell. */
};

/* Seconds are left out where a cell is many of them long. The end has its zone, and the beginning if that differs. */
static void label_ends(struct strip_layout *layout)
{
	const struct strip_cells *cells = &layout->cells;
	char zones[2][NUMBER_SIZE];

	number_format_day_and_clock(layout->begin, cells->begin_time);
	number_format_near(layout->end, cells->end_time, cells->begin_time);
	if (cells->end_time - cells->begin_time > 2 * 3600)
		*strrchr(layout->begin, ':') = *strrchr(layout->end, ':') = '\0';
	number_format_zone(zones[0], cells->begin_time);
	number_format_zone(zones[1], cells->end_time);
	if (strcmp(zones[0], zones[1]) != 0)
		text_append(layout->begin, LABEL_SIZE, " %s", zones[0]);
	text_append(layout->end, LABEL_SIZE, " %s", zones[1]);
}

static struct strip_layout lay_out(const struct screen *screen)
{
	struct strip_layout layout = { .cells = strip_control_cells(&screen->strip) };

	if (!layout.cells.strip)
		return layout;
	label_ends(&layout);
	layout.top_percent =
		fmax(strip_between(layout.cells.strip, layout.cells.begin_time, layout.cells.end_time).peak_cpu_percent,
	             least_top_percent);
	snprintf(layout.scale, LABEL_SIZE, "target CPU 0-%.0f%%", layout.top_percent);
	layout.x = 2 + (int)fmax(text_width(layout.begin), text_width(layout.scale));
	layout.cells.count = (int)fmax(COLS - 2 - layout.x - fmax(text_width(layout.end), KEYS_WIDTH), FEWEST_CELLS);
	return layout;
}

int strip_lines_height(const struct screen *screen)
{
	if (!timeline_is_past(&screen->timeline) || LINES < SHORTEST_FOR_STRIP ||
	    !strip_control_cells(&screen->strip).strip)
		return 0;
	return LINE_COUNT;
}

static struct strip_column column_of(const struct strip_cells *cells, int cell)
{
	return strip_between(cells->strip, strip_control_cell_begin(cells, cell),
	                     strip_control_cell_begin(cells, cell + 1));
}

static void draw_bars(const struct canvas *canvas, const struct strip_layout *layout, int y)
{
	const struct strip_cells *cells = &layout->cells;

	for (int cell = 0; cell < cells->count; cell++) {
		struct strip_column column = column_of(cells, cell);
		struct chart_box box = { y, layout->x + cell, 1, 1 };

		if (strip_control_cell_begin(cells, cell) >= cells->strip->last_time) /* It has not been read yet. */
			chart_meter(canvas, box, 0);
		else if (column.seconds == 0)
			chart_gap(canvas, box);
		else if (isnan(column.peak_cpu_percent))
			canvas_put(canvas, y, box.x, A_NORMAL, "-");
		else
			chart_column(canvas, box, canvas->running, column.peak_cpu_percent / layout->top_percent);
	}
}

static void raise_mark(enum strip_mark *mark, enum strip_mark to)
{
	*mark = to > *mark ? to : *mark;
}

/* Whether the bars show a gap here or next to here, so that it needs no mark. */
static bool adjoins_whole_gap(const struct strip_cells *cells, int cell)
{
	for (int other = cell > 0 ? cell - 1 : 0; other <= cell + 1 && other < cells->count; other++)
		if (column_of(cells, other).seconds == 0)
			return true;
	return false;
}

/* For the caller to free. */
static enum strip_mark *make_marks(const struct strip_cells *cells, double shown_time)
{
	enum strip_mark *marks = alloc_zeroed((size_t)cells->count, sizeof *marks);

	for (int cell = 0; cell < cells->count; cell++)
		if (!adjoins_whole_gap(cells, cell) &&
		    strip_missing_seconds(cells->strip, strip_control_cell_begin(cells, cell),
		                          strip_control_cell_begin(cells, cell + 1)) >= LEAST_GAP_SECONDS)
			marks[cell] = MARK_GAP;
	for (size_t i = 0; i < cells->strip->findings.count; i++) {
		const struct logged_finding *finding = &cells->strip->findings.items[i];

		if (!strip_control_can_reach(cells, finding))
			continue;
		for (int cell = strip_control_cell_at(cells, finding->begin_time);
		     cell <= strip_control_cell_at(cells, finding->end_time); cell++)
			raise_mark(&marks[cell], MARK_LASTING);
		raise_mark(&marks[strip_control_cell_at(cells, finding->worst_time)], MARK_FINDING);
	}
	marks[strip_control_cell_at(cells, shown_time)] = MARK_SHOWN;
	return marks;
}

static void draw_marks(const struct screen *screen, const struct strip_layout *layout, int y)
{
	const struct canvas *canvas = &screen->canvas;
	const char *const glyphs[] = { "", canvas->unicode ? "─" : "=", "/", "!", "^" };
	const attr_t styles[] = { A_NORMAL, canvas->warning, A_DIM, A_BOLD | canvas->warning, A_BOLD };
	enum strip_mark *marks = make_marks(&layout->cells, timeline_shown(&screen->timeline)->time);

	for (int cell = 0; cell < layout->cells.count; cell++)
		canvas_put(canvas, y, layout->x + cell, styles[marks[cell]], glyphs[marks[cell]]);
	free(marks);
}

const struct logged_finding *strip_lines_finding(const struct screen *screen)
{
	return strip_lines_height(screen) ? strip_control_nearest(&screen->strip) : NULL;
}

void strip_lines_draw_finding(const struct screen *screen, const struct logged_finding *finding, int y)
{
	const struct snapshot *shown = timeline_shown(&screen->timeline);
	bool is_later = finding->begin_time > shown->time - snapshot_seconds(shown) / 2;
	bool is_earlier = finding->end_time < shown->time - snapshot_seconds(shown) / 2;
	attr_t style = is_later || is_earlier ? A_DIM : A_NORMAL;
	char time[NUMBER_SIZE];

	number_format_near(time, finding->worst_time, shown->time);
	int x = canvas_print(&screen->canvas, y, 1, style | screen->canvas.warning, "%s%s ",
	                     is_later     ? "next "
	                     : is_earlier ? "last "
	                                  : "worst at ",
	                     time);

	canvas_put_cut(&screen->canvas, y, x, COLS, style, finding->summary);
}

void strip_lines_draw(const struct screen *screen, int top)
{
	const struct canvas *canvas = &screen->canvas;

	if (strip_lines_height(screen) == 0)
		return;
	struct strip_layout layout = lay_out(screen);
	const struct strip_cells *cells = &layout.cells;
	const struct logged_finding *nearest = strip_control_nearest(&screen->strip);
	int end_x = layout.x + cells->count + 1;

	canvas_put(canvas, top + BARS_LINE, 1, A_NORMAL, layout.begin);
	draw_bars(canvas, &layout, top + BARS_LINE);
	canvas_put(canvas, top + BARS_LINE, end_x, A_NORMAL, layout.end);
	canvas_put(canvas, top + MARKS_LINE, 1, A_DIM, layout.scale);
	draw_marks(screen, &layout, top + MARKS_LINE);
	canvas_put(canvas, top + MARKS_LINE, end_x, A_DIM, nearest ? "( ) findings" : ", . move");
}

void strip_lines_click(struct screen *screen, int line, int x)
{
	struct strip_layout layout = lay_out(screen);

	*screen->messages.text = '\0';
	if (x >= layout.x && x < layout.x + layout.cells.count)
		strip_control_go_to_cell(&screen->strip, &layout.cells, x - layout.x);
	else if (line == BARS_LINE)
		timeline_go_to_moment(&screen->timeline, x < layout.x ? layout.cells.begin_time : layout.cells.end_time,
		                      false);
}

void strip_lines_move(struct screen *screen, int direction)
{
	strip_control_update(&screen->strip);
	struct strip_layout layout = lay_out(screen);

	*screen->messages.text = '\0';
	if (layout.cells.strip)
		strip_control_move(&screen->strip, &layout.cells, direction);
}

static void move_along(struct view *view, int key)
{
	strip_lines_move(view->screen, key == '.' ? 1 : -1);
}

static void go_to_finding(struct view *view, int key)
{
	strip_control_go_to_next_finding(&view->screen->strip, key == ')' ? 1 : -1);
}

static const struct action actions[] = {
	{ "finding", "( )", NEEDS_NOTHING, "go to the previous or the next finding", .run = go_to_finding },
	{ "move", ", .", NEEDS_NOTHING, "go back or forward by one column; or click one", .run = move_along },
	{ .run = NULL },
};

static const struct help_term terms[] = {
	{ "bars", "the target's CPU% in the column's busiest interval" },
	{ "^", "the shown time" },
	{ "!", "a finding at its worst; a line shows how long it lasted" },
	{ "/", "a gap, in which nothing was measured; in charts too" },
	{ NULL, NULL },
};

const struct key_group strip_keys = { "On the timeline of the past or of a replay", NULL, actions, terms };
