/* One function's calls: what became of them, how their figures spread, and a list. */
#include <inttypes.h>
#include <math.h>

#include "src/base/alloc.h"
#include "src/base/text.h"
#include "ui/screen/call_rows.h"
#include "ui/screen/profile_page.h"
#include "ui/screen/view.h"
#include "ui/screen/widgets/chart.h"
#include "ui/table/call_table.h"

enum {
	TITLE_WIDTH = 10,
	SPREAD_WIDTH = 8,
	HISTOGRAM_X = 1 + TITLE_WIDTH + 4 * SPREAD_WIDTH + 3,
	HISTOGRAM_MARGINS = 18,
	FEWEST_ROWS = 4,
	SHORTEST_CHART = 6,
};

/* Draws the two summaries if asked, and returns how many lines they take. */
static int flow_summary(const struct screen *screen, bool draws)
{
	const struct caller *caller = &screen->caller;
	size_t functions = caller->shown->request.function_count;
	struct vector phrases = { 0 };
	struct area area = { screen->body.top, draws ? screen->body.height : 0 };

	call_table_describe(caller->shown, caller->function, &phrases);
	if (functions > 1)
		vector_push(&phrases,
		            alloc_format("function %zu of %zu: Left, Right", caller->function + 1, functions));
	int lines = canvas_flow(&screen->canvas, area, A_BOLD, &phrases);

	call_table_account(caller->shown, &caller->shown->functions[caller->function].all.counts, &phrases);
	return lines +
	       canvas_flow(&screen->canvas, (struct area){ area.top + lines, area.height - lines }, A_NORMAL, &phrases);
}

/* With a bar for each doubling, their titles, and a free line. */
static int fullest_chart(const struct caller *caller)
{
	const uint64_t *octaves = caller->shown->functions[caller->function].wall_histogram;
	int rows = (int)calls_amount_count(&caller->shown->request);

	for (int first = 0, last = 0; last < LOG2_BINS; last++) {
		first += !octaves[first];
		rows = octaves[last] && last - first >= rows ? last - first + 1 : rows;
	}
	return rows + 2;
}

/* The spreads and the histogram take what the list can spare. */
static struct area chart_area(const struct screen *screen)
{
	int above = flow_summary(screen, false);
	int room = screen->body.height - above - 1 - FEWEST_ROWS;
	int wanted = (int)fmax(fmin(floor(screen->body.height * 0.4), fullest_chart(&screen->caller)), SHORTEST_CHART);

	return (struct area){ screen->body.top + above, room < 2 ? 0 : room < wanted ? room : wanted };
}

static struct area list_area(const struct screen *screen)
{
	struct area chart = chart_area(screen);
	int top = chart.top + chart.height;

	return (struct area){ top, screen->body.top + screen->body.height - top };
}

static bool has_figures(const struct screen *screen)
{
	const struct caller *caller = &screen->caller;

	return caller->shown && caller->shown->functions[caller->function].pid &&
	       (!*caller->refusal.message || screen->is_rewound);
}

static void prepare(struct screen *screen)
{
	struct caller *caller = &screen->caller;
	struct cursor *cursor = state_cursor(screen);

	for (size_t i = 0; caller->has_moved_on && cursor->pinned && has_figures(screen) && i < call_rows_count(screen);
	     i++)
		if (call_rows_key(screen, i) == cursor->profile_key)
			cursor->line = i;
	caller->has_moved_on = false;
	if (!has_figures(screen))
		return;
	size_t count = call_rows_count(screen);

	cursor->line = view_step(cursor->line, count, 0, MOVE_LEFT);
	cursor->top = view_scroll(cursor->top, cursor->line, count, list_area(screen).height - 1);
	cursor->profile_key = count ? call_rows_key(screen, cursor->line) : 0;
}

static void draw_spreads(const struct screen *screen, struct area area)
{
	const struct call_stats *stats = screen->caller.shown;
	const struct canvas *canvas = &screen->canvas;
	char cells[4][NUMBER_SIZE] = { "MIN", "P50", "P99", "MAX" };
	struct call_columns columns;

	call_table_columns(&stats->request, &(struct vector){ 0 }, &columns);
	for (int i = 0; i < area.height && (size_t)i <= columns.count; i++) {
		if (i > 0) {
			call_table_spread(&stats->request, &columns.items[i - 1],
			                  &stats->functions[screen->caller.function], cells);
			canvas_put_until(canvas, area.top + i, 1, 2 + TITLE_WIDTH, A_BOLD, columns.items[i - 1].title);
		}
		for (int cell = 0; cell < 4; cell++)
			canvas_put_right(canvas, area.top + i, 1 + TITLE_WIDTH + (cell + 1) * SPREAD_WIDTH,
			                 i ? A_NORMAL : A_BOLD, cells[cell]);
	}
}

/* Each bar spans the same number of doublings of the wall time. */
static void draw_histogram(const struct screen *screen, struct area area)
{
	const struct function_calls *calls = &screen->caller.shown->functions[screen->caller.function];
	int width = COLS - HISTOGRAM_X - HISTOGRAM_MARGINS;
	int first = 0;
	int last = LOG2_BINS - 1;
	char text[NUMBER_SIZE];

	if (width < 4 || area.height < 2 || calls->all.counts.measured == 0)
		return;
	while (!calls->wall_histogram[first])
		first++;
	while (!calls->wall_histogram[last])
		last--;
	int step = (last - first) / (area.height - 1) + 1;

	canvas_print(&screen->canvas, area.top, HISTOGRAM_X, A_BOLD, "%7s %8s",
	             "WALL >=", screen->caller.shown->request.slice_period ? "SLICES" : "CALLS");
	for (int i = 0; i < area.height && (i - 1) * step <= last - first; i++)
		canvas_put(&screen->canvas, area.top + i, HISTOGRAM_X - 2, A_NORMAL,
		           screen->canvas.unicode ? "│" : "|");
	for (int octave = first, y = area.top + 1; octave <= last; octave += step, y++) {
		uint64_t count = 0;

		for (int i = octave; i < octave + step && i <= last; i++)
			count += calls->wall_histogram[i];
		number_format(text, octave ? ldexp(1, octave - 1) : 0, UNIT_TIME);
		canvas_put_right(&screen->canvas, y, HISTOGRAM_X + 7, A_NORMAL, text);
		number_format(text, (double)count, count < 100000000 ? UNIT_INTEGER : UNIT_COUNT);
		canvas_put_right(&screen->canvas, y, HISTOGRAM_X + 16, A_NORMAL, text);
		/* The rare ones are what is looked for, so they always get a sliver. */
		if (count)
			chart_bar(&screen->canvas, (struct chart_box){ y, HISTOGRAM_X + 17, width, 1 },
			          fmax((double)count / (double)calls->all.counts.measured,
			               (screen->canvas.unicode ? 0.125 : 1.0) / width));
	}
}

static void draw_excuse(const struct screen *screen)
{
	const struct caller *caller = &screen->caller;
	const struct call_request *request = caller->shown ? &caller->shown->request : &caller->asked;
	const struct error *refusal = caller->shown ? &caller->shown->functions[caller->function].refusal : NULL;
	struct vector lines = { 0 };
	char text[2 * NAME_SIZE] = "";

	if (!caller->shown && (screen->is_rewound || state_is_replay(screen)))
		text_append(text, sizeof text, "No calls had been measured by then.");
	else if (*caller->refusal.message)
		text_append(text, sizeof text, "%s", caller->refusal.message);
	else if (refusal && *refusal->message)
		text_append(text, sizeof text, "%s is not measured%s: %s", request->functions[caller->function],
		            caller->is_on ? " so far" : "", refusal->message);
	else if (caller->is_on)
		text_append(text, sizeof text, "Looking for %s...", request->functions[caller->function]);
	else
		text_append(text, sizeof text,
		            "No calls are measured. Press t on a function of a profile, or t here to name one.");
	canvas_wrap(text, COLS - 2, 0, &lines);
	for (int i = 0; i < screen->body.height && (size_t)i < lines.count; i++)
		canvas_put(&screen->canvas, screen->body.top + i, 1, A_NORMAL, lines.items[i]);
	vector_free_items(&lines);
}

static void draw(struct screen *screen)
{
	if (!has_figures(screen)) {
		draw_excuse(screen);
		return;
	}
	flow_summary(screen, true);
	draw_spreads(screen, chart_area(screen));
	draw_histogram(screen, chart_area(screen));
	call_rows_draw(screen, list_area(screen));
}

static void move_selection(struct screen *screen, enum motion motion)
{
	struct caller *caller = &screen->caller;
	struct cursor *cursor = state_cursor(screen);
	size_t functions = (caller->shown ? &caller->shown->request : &caller->asked)->function_count;

	if ((motion == MOVE_LEFT || motion == MOVE_RIGHT) && functions > 1) {
		caller->function = (caller->function + (motion == MOVE_RIGHT ? 1 : functions - 1)) % functions;
		*cursor = (struct cursor){ 0 };
	} else if (has_figures(screen)) {
		cursor->line = view_step(cursor->line, call_rows_count(screen), list_area(screen).height - 1, motion);
		cursor->pinned = cursor->line > 0;
	}
}

static bool click(struct screen *screen, int y, int x)
{
	struct cursor *cursor = state_cursor(screen);

	if (has_figures(screen) && y > list_area(screen).top) {
		cursor->line = cursor->top + (size_t)(y - list_area(screen).top - 1);
		cursor->pinned = true;
	}
	return false;
}

const struct view calls_view = { prepare, draw, move_selection, .click = click };
