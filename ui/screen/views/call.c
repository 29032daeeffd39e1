/* One call: how its time divides, its arguments, where it spent the time, and its callers. */
#include <inttypes.h>
#include <string.h>

#include "src/base/function_name.h"
#include "src/base/text.h"
#include "ui/report/page/page.h"
#include "ui/screen/views/views.h"
#include "ui/screen/widgets/chart.h"
#include "ui/table/call_story.h"
#include "ui/table/call_summary.h"

enum {
	BAR_X = 38,
	MAX_BAR_WIDTH = 60,
	NAME_WIDTH = 40,
};

struct call_state {
	struct view view;
	struct call_stats *stats; /* Retained: those that the call was listed in. */
	const struct call *call; /* In `stats`. */
	struct call_story story;
	struct area area; /* For the story. */
};

static struct call_state *state_of(const struct view *view)
{
	return (struct call_state *)view;
}

void call_open(struct screen *screen, struct call_stats *stats, const struct call *call)
{
	struct call_state *state = state_of(view_stack_push(&screen->views, &call_view));

	state->stats = calls_retain_stats(stats);
	state->call = call;
}

static void close_view(struct view *view)
{
	call_story_free(&state_of(view)->story);
	calls_release_stats(state_of(view)->stats);
}

static void describe(const struct view *view, struct heading *heading)
{
	const struct call_state *state = state_of(view);

	stpcpy(heading->mode, state->stats->request.slice_period ? "one slice" : "one call");
	*heading->note = *heading->limits = '\0';
	heading->threads = 0;
	view_add_task_step(heading, &state->stats->request.focus);
}

/* Draws as many lines as `height` allows, and returns how many there are. */
static int flow_summary(const struct call_state *state, int height)
{
	const struct screen *screen = state->view.screen;
	const struct call *call = state->call;
	const struct call_request *request = &state->stats->request;
	struct vector phrases = { 0 };
	char text[NAME_SIZE];
	char number[NUMBER_SIZE];

	function_name_shorten(request->functions[call->function], NAME_WIDTH, text, sizeof text);
	number_format_count(number, calls_amount(request, call, AMOUNT_WALL), UNIT_TIME);
	vector_push(&phrases, alloc_format("%s took %s", text, number));
	number_format_clock(number, call->time);
	vector_push(&phrases, alloc_format("%s %" PRIu64 " of thread %d, at %s",
	                                   request->slice_period ? "slice" : "call", call->ordinal, call->tid, number));
	call_summary_compare(state->stats, call, COLS - 2, text);
	if (*text)
		vector_push(&phrases, alloc_string(text));
	return canvas_flow(&screen->canvas, (struct area){ screen->body.top, height }, A_BOLD, &phrases);
}

static void prepare(struct view *view)
{
	struct call_state *state = state_of(view);
	struct area body = view->screen->body;
	int above = flow_summary(state, 0);

	call_story_tell(&state->story, &state->stats->request, state->call, COLS - 1);
	/* The last line is left for the second line of an explanation. */
	state->area = (struct area){ body.top + above, body.height - above - 1 };
	cursor_scroll(&view->cursor, state->story.lines.count, state->area.height);
}

static void draw(struct view *view)
{
	const struct call_state *state = state_of(view);
	const struct canvas *canvas = &view->screen->canvas;
	const struct story_line *lines = state->story.lines.items;

	flow_summary(state, view->screen->body.height);
	for (size_t i = view->cursor.top;
	     i < state->story.lines.count && (int)(i - view->cursor.top) < state->area.height; i++) {
		int y = state->area.top + (int)(i - view->cursor.top);
		attr_t style = i == view->cursor.line ? A_REVERSE : lines[i].is_title ? canvas->titles : A_NORMAL;
		int bar_width = COLS - BAR_X - 1 < MAX_BAR_WIDTH ? COLS - BAR_X - 1 : MAX_BAR_WIDTH;

		if (i == view->cursor.line)
			canvas_fill(y, style);
		canvas_put_cut(canvas, y, 1, COLS, style, lines[i].text);
		if (lines[i].section != STORY_SPLIT || bar_width <= 0)
			continue;
		chart_bar(canvas, (struct chart_box){ y, BAR_X, bar_width, 1 }, lines[i].share);
		if (i == view->cursor.line)
			canvas_select_chart(canvas, y, BAR_X, bar_width);
	}
	if (lines[view->cursor.line].more)
		canvas_explain(canvas, lines[view->cursor.line].more);
}

static void move_selection(struct view *view, enum motion motion)
{
	const struct call_state *state = state_of(view);

	cursor_move(&view->cursor, state->story.lines.count, state->area.height, motion);
	if (state->story.lines.items[view->cursor.line].is_title)
		cursor_move(&view->cursor, state->story.lines.count, 1, motion == MOVE_UP ? MOVE_UP : MOVE_DOWN);
}

static bool click(struct view *view, int y, int x)
{
	cursor_click(&view->cursor, state_of(view)->story.lines.count, y - state_of(view)->area.top);
	return false;
}

/* Calls that are about as slow as this one: those that take at least half as long. */
static void profile_like_calls(struct view *view, int key)
{
	const struct call *call = state_of(view)->call;

	if (state_of(view)->stats->request.id == view->screen->calls.asked.id)
		calls_profile_during(view->screen, call->function, call->amounts[AMOUNT_WALL] / 2);
	else
		messages_say(&view->screen->messages,
		             "this call's probes are gone; go back with Esc, and name it with t");
}

static const struct action actions[] = {
	{ "profile calls like it", "p", NEEDS_PROBES, "profile the calls that take at least half as long",
	  .run = profile_like_calls },
	{ .run = NULL },
};

static const struct key_group keys = { "In one call", "calls", .actions = actions };

static void export_view(const struct view *view, struct page *page)
{
	page->view = RUN_CALLS;
	page->calls[0] = state_of(view)->stats;
	page->call = state_of(view)->call;
}

const struct view_type call_view = {
	.name = "call",
	.size = sizeof(struct call_state),
	.shows_measurements = true,
	.keys = { &keys },
	.key_bar = "p, Esc",
	.close = close_view,
	.describe = describe,
	.prepare = prepare,
	.draw = draw,
	.move = move_selection,
	.click = click,
	.export = export_view,
};
