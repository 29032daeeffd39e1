/* The measured calls of one function: how many there were, how their figures spread, and a list of them. */
#include <math.h>
#include <string.h>

#include "src/base/parse.h"
#include "src/base/text.h"
#include "ui/report/page/page.h"
#include "ui/screen/view_common/call_start.h"
#include "ui/screen/views/views.h"
#include "ui/screen/widgets/call_rows.h"
#include "ui/screen/widgets/chart.h"
#include "ui/table/call_summary.h"

enum {
	HISTOGRAM_X = CALL_SPREADS_WIDTH + 3,
	HISTOGRAM_MARGINS = 18,
	FEWEST_ROWS = 4,
	SHORTEST_CHART = 6,
};

struct calls_state {
	struct view view;
	struct call_rows rows;
	unsigned requests; /* How many requests had been made when the cursor was last reset. */
	size_t count; /* Of rows. */
	struct area chart_area, list_area;
};

static struct calls_state *state_of(const struct view *view)
{
	return (struct calls_state *)view;
}

static void open_view(struct view *view)
{
	state_of(view)->rows.kind = view->screen->calls.asked.slice_period ? CALL_ROWS_LATEST : CALL_ROWS_SLOWEST;
}

static bool is_on(const struct screen *screen)
{
	return screen->calls.is_on && source_link_can(&screen->link, SOURCE_CAN_PROBE);
}

static void turn_off(struct screen *screen)
{
	call_control_stop(&screen->calls);
}

static void describe(const struct view *view, struct heading *heading)
{
	const struct call_control *calls = &view->screen->calls;

	stpcpy(heading->mode, "since the probes began");
	*heading->note = *heading->limits = '\0';
	heading->threads = 0;
	view_add_task_step(heading, &call_control_request(calls)->focus);
	if (calls->shown && !calls->shown->is_running)
		view_tell_if_over(view, heading, "this measuring of calls", calls->shown->end_ns);
	if (calls->shown && !calls->is_on && !*calls->refusal.message)
		stpcpy(heading->stopped, "the probes are gone; z begins anew");
}

static const struct function_calls *function_of(const struct calls_state *state)
{
	return &state->rows.stats->functions[state->rows.function];
}

static bool has_figures(const struct calls_state *state)
{
	const struct screen *screen = state->view.screen;

	return state->rows.stats && function_of(state)->pid &&
	       (!*screen->calls.refusal.message || screen->timeline.is_rewound);
}

/* Draws as many lines of the summary as `height` allows, and returns how many it has. */
static int flow_summary(const struct calls_state *state, int height)
{
	const struct screen *screen = state->view.screen;
	size_t functions = state->rows.stats->request.function_count;
	struct vector phrases = { 0 };

	call_summary_probes(state->rows.stats, state->rows.function, &phrases);
	if (functions > 1)
		vector_push(&phrases,
		            alloc_format("function %zu of %zu: Left, Right", state->rows.function + 1, functions));
	int lines = canvas_flow(&screen->canvas, (struct area){ screen->body.top, height }, A_BOLD, &phrases);

	call_summary_counts(state->rows.stats, &function_of(state)->all.counts, &phrases);
	return lines + canvas_flow(&screen->canvas, (struct area){ screen->body.top + lines, height - lines }, A_NORMAL,
	                           &phrases);
}

/* The first and the last bin of the wall-time histogram that have calls. Returns false if none has. */
static bool find_bins(const struct function_calls *calls, int *first, int *last)
{
	for (*first = 0; *first < LOG2_BINS - 1 && !calls->wall_histogram[*first];)
		++*first;
	for (*last = LOG2_BINS - 1; *last > *first && !calls->wall_histogram[*last];)
		--*last;
	return calls->wall_histogram[*first] > 0;
}

/* The spreads and the histogram take the lines that the list can spare. */
static void share_out_body(struct calls_state *state, struct area body)
{
	int above = flow_summary(state, 0);
	int room = body.height - above - 1 - FEWEST_ROWS;
	int first = 0;
	int last = 0;

	find_bins(function_of(state), &first, &last);
	/* A line for each figure or for each bin, the titles, and a free line. */
	double fullest = fmax((double)calls_amount_count(&state->rows.stats->request), last - first + 1) + 2;
	int wanted = (int)fmax(fmin(body.height * 0.4, fullest), SHORTEST_CHART);
	int height = room < 2 ? 0 : room < wanted ? room : wanted;

	state->chart_area = (struct area){ body.top + above, height };
	state->list_area = (struct area){ body.top + above + height, body.height - above - height };
}

static void prepare(struct view *view)
{
	struct calls_state *state = state_of(view);
	const struct call_control *calls = &view->screen->calls;

	if (state->requests != calls->requests || state->rows.function >= call_control_request(calls)->function_count) {
		state->requests = calls->requests;
		state->rows.function = 0;
		view->cursor = (struct cursor){ 0 };
	}
	state->rows.stats = calls->shown;
	state->rows.metrics = &view->screen->editor.plan->metrics;
	state->count = has_figures(state) ? call_rows_count(&state->rows) : 0;
	if (!has_figures(state))
		return;
	share_out_body(state, view->screen->body);
	cursor_follow(&view->cursor, state->count, call_rows_key, &state->rows);
	cursor_scroll(&view->cursor, state->count, state->list_area.height - 1);
}

/* Each bar spans the same number of doublings of the wall time. */
static void draw_histogram(const struct calls_state *state, const struct canvas *canvas)
{
	const struct function_calls *calls = function_of(state);
	struct area area = state->chart_area;
	int width = COLS - HISTOGRAM_X - HISTOGRAM_MARGINS;
	int first = 0;
	int last = 0;
	char text[NUMBER_SIZE];

	if (width < 4 || area.height < 2 || !find_bins(calls, &first, &last))
		return;
	int step = (last - first) / (area.height - 1) + 1;

	canvas_print(canvas, area.top, HISTOGRAM_X, canvas->titles, "%7s %8s",
	             "WALL >=", state->rows.stats->request.slice_period ? "SLICES" : "CALLS");
	for (int i = 0; i < area.height && (i - 1) * step <= last - first; i++)
		canvas_put(canvas, area.top + i, HISTOGRAM_X - 2, i ? A_NORMAL : canvas->titles,
		           canvas->unicode ? "│" : "|");
	for (int bin = first, y = area.top + 1; bin <= last; bin += step, y++) {
		uint64_t count = 0;

		for (int i = bin; i < bin + step && i <= last; i++)
			count += calls->wall_histogram[i];
		number_format(text, bin ? ldexp(1, bin - 1) : 0, UNIT_TIME);
		canvas_put_right(canvas, y, HISTOGRAM_X + 7, A_NORMAL, text);
		number_format(text, (double)count, count < 100000000 ? UNIT_INTEGER : UNIT_COUNT);
		canvas_put_right(canvas, y, HISTOGRAM_X + 16, A_NORMAL, text);
		/* Rare calls are what the user looks for, so they always get a sliver of a bar. */
		if (count)
			chart_bar(canvas, (struct chart_box){ y, HISTOGRAM_X + 17, width, 1 },
			          fmax((double)count / (double)calls->all.counts.measured,
			               (canvas->unicode ? 0.125 : 1.0) / width));
	}
}

static void draw_why_empty(const struct calls_state *state, const struct screen *screen)
{
	const struct call_control *calls = &screen->calls;
	const char *name = call_control_request(calls)->functions[state->rows.function];
	char text[2 * NAME_SIZE] = "";

	if (!calls->shown && timeline_is_past(&screen->timeline))
		text_append(text, sizeof text, "No calls had been measured by then.");
	else if (*calls->refusal.message)
		text_append(text, sizeof text, "%s", calls->refusal.message);
	else if (calls->shown && *function_of(state)->refusal.message)
		text_append(text, sizeof text, "%s is not measured%s: %s", name, calls->is_on ? " so far" : "",
		            function_of(state)->refusal.message);
	else if (calls->is_on)
		text_append(text, sizeof text, "Looking for %s...", name);
	else
		text_append(text, sizeof text,
		            "No calls are measured. Press t on a function of a profile, or t here to name one.");
	canvas_paragraph(&screen->canvas, screen->body, text);
}

static void draw(struct view *view)
{
	const struct calls_state *state = state_of(view);
	const struct canvas *canvas = &view->screen->canvas;

	if (!has_figures(state)) {
		draw_why_empty(state, view->screen);
		return;
	}
	flow_summary(state, view->screen->body.height);
	call_rows_draw_spreads(&state->rows, canvas, state->chart_area);
	draw_histogram(state, canvas);
	call_rows_draw(&state->rows, canvas, state->list_area, &view->cursor);
}

static void move_selection(struct view *view, enum motion motion)
{
	struct calls_state *state = state_of(view);
	size_t functions = call_control_request(&view->screen->calls)->function_count;

	if ((motion == MOVE_LEFT || motion == MOVE_RIGHT) && functions > 1) {
		state->rows.function = (state->rows.function + (motion == MOVE_RIGHT ? 1 : functions - 1)) % functions;
		view->cursor = (struct cursor){ 0 };
	} else {
		cursor_move(&view->cursor, state->count, state->list_area.height - 1, motion);
		view->cursor.is_pinned =
			view->cursor.line > 0; /* Back at the top, it stays with the slowest or latest. */
	}
}

static bool click(struct view *view, int y, int x)
{
	return cursor_click(&view->cursor, state_of(view)->count, y - state_of(view)->list_area.top - 1);
}

/* Probes that a key placed go when the user leaves. Those from the command line stay. */
static bool back(struct view *view)
{
	struct screen *screen = view->screen;

	if (screen->calls.is_on && screen->calls.asked.is_interactive &&
	    source_link_can(&screen->link, SOURCE_CAN_PROBE)) {
		call_control_stop(&screen->calls);
		messages_say(&screen->messages, "the probes are gone; the Calls tab keeps their figures");
	}
	return false;
}

static void next_listing(struct view *view, int key)
{
	state_of(view)->rows.kind = (state_of(view)->rows.kind + 1) % CALL_ROWS_KINDS;
	view->cursor = (struct cursor){ 0 };
}

static void begin_anew(struct view *view, int key)
{
	struct call_control *calls = &view->screen->calls;

	if (calls->asked.id)
		call_control_start(calls, calls->asked);
	else
		messages_say(&view->screen->messages, "no function has been measured yet; name one with t");
}

static void remove_probes(struct view *view, int key)
{
	turn_off(view->screen);
}

static void open_selected(struct view *view, int key)
{
	const struct calls_state *state = state_of(view);
	const struct call *call = state->count ? call_rows_call(&state->rows, view->cursor.line) : NULL;

	if (call)
		call_open(view->screen, view->screen->calls.shown, call);
	else
		messages_say(&view->screen->messages,
		             state->count ? "select a call; b lists those" : "no call is listed yet");
}

/* Says why not, if the calls of a function are not being measured. */
static bool require_probes(struct screen *screen)
{
	const struct call_control *calls = &screen->calls;

	if (calls->asked.slice_period)
		messages_say(&screen->messages, "that is for calls, and these are slices; name a function with t");
	else if (!calls->is_on)
		messages_say(&screen->messages,
		             "no calls are being measured; name a function with t, or begin anew with z");
	return calls->is_on && !calls->asked.slice_period;
}

static void toggle_arguments(struct view *view, int key)
{
	struct call_request request = view->screen->calls.asked;

	request.takes_arguments = !request.takes_arguments;
	if (require_probes(view->screen) && call_control_start(&view->screen->calls, request))
		messages_say(&view->screen->messages,
		             !request.takes_arguments ? "arguments are no longer read"
		             : view->screen->link.is_recorded
		                     ? "arguments are now read and recorded, with any secrets in them"
		                     : "arguments are now read");
}

void calls_profile_during(struct screen *screen, size_t function, uint64_t slower_than_ns)
{
	const struct call_request *request = &screen->calls.asked;
	struct sampling sampling = sampling_control_plain_settings(&screen->sampling, &request->focus);

	memcpy(sampling.during, request->functions[function], sizeof sampling.during);
	sampling.slower_than_ns = slower_than_ns;
	if (require_probes(screen) && sampling_control_start(&screen->sampling, sampling, NULL))
		view_stack_reopen_tab(&screen->views, &profile_view)->opener = &calls_view;
}

/* A profile of calls cannot go on without their probes. */
static bool end_orphaned_profile(struct view *view)
{
	struct screen *screen = view->screen;
	const struct sampling_order *order = &screen->sampling.asked;
	bool needs_stop = *order->sampling.during && order->purpose != SAMPLING_OFF && !screen->link.has_ended &&
	                  source_link_can(&screen->link, SOURCE_CAN_PROBE);

	for (size_t i = 0; screen->calls.is_on && i < screen->calls.asked.function_count; i++)
		needs_stop &= strcmp(screen->calls.asked.functions[i], order->sampling.during) != 0;
	if (needs_stop) {
		sampling_control_stop(&screen->sampling);
		messages_say(&screen->messages, "%s",
		             *screen->calls.refusal.message
		                     ? screen->calls.refusal.message
		                     : "the probes are gone, so the profile of their calls has ended");
	}
	return true;
}

static void profile_calls(struct view *view, int key)
{
	calls_profile_during(view->screen, state_of(view)->rows.function, view->screen->calls.asked.slower_than_ns);
}

static void profile_slower_than(struct view *view, const char *text)
{
	struct error err;
	uint64_t ns = 0;

	if (parse_duration(text, &ns, &err))
		calls_profile_during(view->screen, state_of(view)->rows.function, ns);
	else if (*text)
		messages_say(&view->screen->messages, "%s", err.message);
}

static void ask_slower_than(struct view *view, int key)
{
	if (require_probes(view->screen))
		prompt_open(&view->screen->prompt, profile_slower_than, "profile the calls slower than, as in 5ms:");
}

static const struct action actions[] = {
	{ "explain", "Enter", NEEDS_NOTHING, "show the call's callers, and where its time went", .run = open_selected },
	{ "arguments", "a", NEEDS_PROBES, "begin anew with the calls' arguments, or without", .run = toggle_arguments },
	{ "profile", "p", NEEDS_PROBES, "profile only the time inside the calls", .run = profile_calls },
	{ "slow ones", "P", NEEDS_PROBES, "profile only the calls that are slower than a time",
	  .run = ask_slower_than },
	{ "list", "b", NEEDS_NOTHING, "list the slowest, the latest or the threads", .run = next_listing },
	{ "function", "t", NEEDS_PROBES, "name functions, and measure each of their calls",
	  .run = call_start_ask_functions },
	{ "anew", "z r", NEEDS_PROBES, "begin anew", .run = begin_anew },
	{ "end", "x", NEEDS_PROBES, "remove the probes, and keep the figures", .run = remove_probes },
	{ .run = NULL },
};

static const struct help_term terms[] = {
	{ "probe floor", "what an empty function shows; it is not subtracted" },
	{ "probes take", "the most that they have taken of any thread's time" },
	{ "N, 93x", "which entry in its thread; 93 times as long as the median" },
	{ "open", "calls that have not returned yet" },
	{ "abandoned", "calls that were left without a return, or met a loss" },
	{ "lost", "entries and exits whose records found no room" },
	{ "tail calls", "calls that left by a jump, and are measured up to it (>)" },
	{ NULL, NULL },
};

static const struct key_group keys = { "In the calls", "calls", actions, terms };

static void export_view(const struct view *view, struct page *page)
{
	page->view = RUN_CALLS;
}

const struct view_type calls_view = {
	.name = "calls",
	.tab = "Calls",
	.size = sizeof(struct calls_state),
	.shows_measurements = true,
	.keys = { &keys },
	.key_bar = "Enter, a, p, b, Esc, t, P, z, x",
	.is_on = is_on,
	.turn_off = turn_off,
	.open = open_view,
	.take_update = call_start_offer_near_name,
	.sync = end_orphaned_profile,
	.describe = describe,
	.prepare = prepare,
	.draw = draw,
	.move = move_selection,
	.click = click,
	.back = back,
	.export = export_view,
};
