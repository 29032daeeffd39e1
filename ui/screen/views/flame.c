/* The flame graph of a profile, growing downwards from a box for all samples. The cursor's line is the depth. */
#include <stdlib.h>
#include <string.h>

#include "src/base/function_name.h"
#include "src/base/text.h"
#include "ui/screen/view_common/profile_page.h"
#include "ui/table/profile/flame.h"
#include "ui/table/profile/summed_profile.h"

struct flame_state {
	struct profile_page page;
	uint32_t function; /* The symbol to select at first; or 0. */
	char function_name[NAME_SIZE]; /* In its place, if the profile is yet to come; or empty. */
	uint32_t zoomed, selected; /* Nodes. */
	struct flame flame;
	struct flame_boxes laid;
	bool is_over_waits; /* A view of waits has opened it. */
	/* If no profile of wall time could be taken for that: the one that is made from the waits at the shown time. */
	struct summed_profile *summed;
	unsigned summed_revision;
};

static struct flame_state *state_of(const struct view *view)
{
	return (struct flame_state *)view;
}

void flame_open(struct screen *screen, uint32_t function)
{
	state_of(view_stack_push_on_root(&screen->views, &flame_view))->function = function;
}

void flame_open_wall_time(struct screen *screen, const char *function)
{
	struct task task = screen->selected_task;
	bool has_profile = sampling_control_select_wall(&screen->sampling, &task);
	struct flame_state *state = state_of(view_stack_push(&screen->views, &flame_view));

	state->is_over_waits = true;
	snprintf(state->function_name, sizeof state->function_name, "%s", function ? function : "");
	state->summed = has_profile ? NULL : summed_profile_open(&task);
}

/* A summed profile follows the shown time, and is the screen's profile only while its view is shown. */
static bool follow_profile(struct view *view)
{
	struct flame_state *state = state_of(view);
	struct screen *screen = view->screen;

	if (!state->summed)
		return profile_page_sync(view);
	const struct view *top = view_stack_top(&screen->views);

	while (top && top != view)
		top = top->below;
	const struct wait_sums *sums = top ? wait_control_sums(&screen->waits) : NULL;

	if (!sums) {
		sampling_control_pin(&screen->sampling, NULL);
	} else if (!screen->sampling.is_pinned || state->summed_revision != screen->waits.revision) {
		struct profile *profile = summed_profile_update(state->summed, sums);

		sampling_control_pin(&screen->sampling, profile);
		profile_release(profile);
		state->summed_revision = screen->waits.revision;
	}
	return true;
}

static void close_view(struct view *view)
{
	if (state_of(view)->summed)
		sampling_control_pin(&view->screen->sampling, NULL);
	summed_profile_close(state_of(view)->summed);
	flame_free(&state_of(view)->flame);
	free(state_of(view)->laid.boxes.items);
}

static const struct flame_node *node_at(const struct flame_state *state, uint32_t node)
{
	return &state->flame.nodes.items[node];
}

static const struct symbol *symbol_of(const struct flame_state *state, uint32_t node)
{
	return &state->page.view.screen->sampling.shown->symbols.items[node_at(state, node)->symbol];
}

/* NULL if the node is too narrow for a box. */
static const struct flame_box *box_of(const struct flame_state *state, uint32_t node)
{
	for (size_t i = 0; i < state->laid.boxes.count; i++)
		if (state->laid.boxes.items[i].node == node)
			return &state->laid.boxes.items[i];
	return NULL;
}

static bool matches(const struct flame_state *state, uint32_t node)
{
	const char *sought = state->page.view.filter;

	return node && *sought && strcasestr(symbol_of(state, node)->name, sought);
}

static bool is_first_choice(const struct flame_state *state, uint32_t node)
{
	return *state->function_name ? strcmp(symbol_of(state, node)->name, state->function_name) == 0
	                             : node_at(state, node)->symbol == state->function;
}

static void prepare(struct view *view)
{
	struct flame_state *state = state_of(view);
	const struct sampling_control *sampling = &view->screen->sampling;
	int levels = 0;
	int widest = 0;

	if (!sampling->shown)
		return;
	if (profile_page_restamp(&state->page.stamp, sampling, &sampling->query))
		flame_build(&state->flame, sampling->shown, &sampling->query);
	if (state->zoomed >= state->flame.nodes.count || state->selected >= state->flame.nodes.count)
		state->zoomed = state->selected = 0;
	flame_lay_out(&state->flame, &sampling->query, state->zoomed, COLS > 2 ? COLS - 2 : 1, &state->laid);
	for (size_t i = 0; i < state->laid.boxes.count; i++) {
		const struct flame_box *box = &state->laid.boxes.items[i];
		const struct flame_node *node = node_at(state, box->node);
		bool is_sought = *view->filter ? matches(state, box->node) : is_first_choice(state, box->node);

		levels = node->depth >= levels ? node->depth + 1 : levels;
		/* Until the user moves, the widest box that is sought is selected. */
		if (!view->cursor.is_pinned && is_sought && box->width > widest) {
			widest = box->width;
			state->selected = box->node;
		}
	}
	while (!box_of(state, state->selected))
		state->selected = node_at(state, state->selected)->parent;
	view->cursor.line = (size_t)node_at(state, state->selected)->depth;
	profile_page_lay_out(&state->page, (size_t)levels);
	state->page.selected.symbol = state->selected ? symbol_of(state, state->selected) : NULL;
}

static void draw_box(const struct flame_state *state, const struct flame_box *box, int y)
{
	const struct screen *screen = state->page.view.screen;
	const struct canvas *canvas = &screen->canvas;
	const struct symbol *symbol = symbol_of(state, box->node);
	bool is_kernel = *screen->sampling.shown->modules.items[symbol->module].name == '[';
	attr_t style = is_kernel ? canvas->waiting : symbol->kind == SYMBOL_INLINED ? canvas->accent : canvas->running;
	bool is_match = matches(state, box->node);
	char name[NAME_SIZE];
	int x = 1 + box->x;

	if (*state->page.view.filter)
		style = is_match ? A_BOLD | A_UNDERLINE | canvas->warning : A_DIM;
	if (box->node == state->selected)
		style = A_REVERSE;
	for (int i = 0; i < box->width; i++)
		canvas_put(canvas, y, x + i, style, is_match ? "*" : canvas->unicode ? "─" : "-");
	canvas_put(canvas, y, x, style, box->width > 1 ? "[" : is_match ? "*" : "|");
	function_name_shorten(box->node ? symbol->name : "all", box->width - 2, name, sizeof name);
	/* Green and cyan will do for a line, but text in them is hard to read on white. */
	canvas_put_until(canvas, y, x + 1, x + box->width - 1, style & ~(attr_t)A_COLOR, name);
	if (box->width > 1)
		canvas_put(canvas, y, x + box->width - 1, style, "]");
}

/* The weight of the samples under a node whose stacks pass through a match of the search. */
static double matched_weight(const struct flame_state *state, uint32_t node)
{
	double weight = 0;

	if (matches(state, node))
		return profile_query_weight(&state->page.stamp.query, &node_at(state, node)->total);
	for (uint32_t child = node_at(state, node)->first_child; child; child = node_at(state, child)->next_sibling)
		weight += matched_weight(state, child);
	return weight;
}

static void draw_title(const struct flame_state *state)
{
	const struct profile_page *page = &state->page;
	double sum = profile_query_weight(&page->stamp.query, &node_at(state, 0)->total);
	int hidden = (int)(page->count - page->view.cursor.top) - page->area.height;
	char title[2 * NAME_SIZE] = "FLAME GRAPH";

	if (hidden > 0)
		text_append(title, sizeof title, "   %d more below", hidden);
	if (*page->view.filter && sum > 0)
		text_append(title, sizeof title, "   %.1f%% match", 100 * matched_weight(state, 0) / sum);
	if (state->zoomed)
		text_append(title, sizeof title, "   zoomed to %s", symbol_of(state, state->zoomed)->name);
	canvas_put(&page->view.screen->canvas, page->area.top - 1, 1, A_BOLD, title);
}

static void draw(struct view *view)
{
	const struct flame_state *state = state_of(view);
	const struct profile *profile = view->screen->sampling.shown;
	const struct profile_query *query = &state->page.stamp.query;
	char text[3 * NAME_SIZE] = "";

	if (!profile_page_draw_summary(&state->page))
		return;
	draw_title(state);
	for (size_t i = 0; i < state->laid.boxes.count; i++) {
		int row = node_at(state, state->laid.boxes.items[i].node)->depth - (int)view->cursor.top;

		if (row >= 0 && row < state->page.area.height)
			draw_box(state, &state->laid.boxes.items[i], state->page.area.top + row);
	}
	const struct flame_node *node = node_at(state, state->selected);
	const struct symbol *symbol = symbol_of(state, state->selected);
	struct weights self = flame_self_weights(&state->flame, profile, query, state->selected);

	text_append(text, sizeof text, "%.1f%% in all, %.1f%% itself: %s",
	            profile_query_percent(query, &node->total, &node_at(state, 0)->total),
	            profile_query_percent(query, &self, &node_at(state, 0)->total),
	            state->selected ? symbol->name : "all samples");
	if (symbol->module)
		text_append(text, sizeof text, "%s in %s", symbol->kind == SYMBOL_INLINED ? " (inlined)" : "",
		            profile->modules.items[symbol->module].name);
	canvas_explain(&view->screen->canvas, node->total.samples > 0 ? text : "No samples yet.");
}

/* Where one step leads: up to the caller, down to the widest callee, or sideways to the next box at the same depth. */
static uint32_t step(const struct flame_state *state, uint32_t from, enum motion motion)
{
	const struct flame_box *start = box_of(state, from);
	const struct flame_box *best = NULL;

	if (motion == MOVE_UP)
		return node_at(state, from)->parent;
	for (size_t i = 0; i < state->laid.boxes.count; i++) {
		const struct flame_box *box = &state->laid.boxes.items[i];
		const struct flame_node *node = node_at(state, box->node);
		bool is_level = node->depth == node_at(state, from)->depth;

		if (motion == MOVE_DOWN   ? box->node && node->parent == from && (!best || box->width > best->width)
		    : motion == MOVE_LEFT ? is_level && box->x < start->x
		                          : is_level && box->x > start->x && !best)
			best = box;
	}
	return best ? best->node : from;
}

static void move_selection(struct view *view, enum motion motion)
{
	struct flame_state *state = state_of(view);
	bool is_far = motion == MOVE_HOME || motion == MOVE_END;
	bool is_page = motion == MOVE_PAGE_UP || motion == MOVE_PAGE_DOWN;
	int steps = is_far ? MAX_STACK_FRAMES : is_page ? state->page.area.height : 1;

	if (is_far || is_page)
		motion = motion == MOVE_HOME || motion == MOVE_PAGE_UP ? MOVE_UP : MOVE_DOWN;
	for (; state->laid.boxes.count && steps > 0; steps--)
		state->selected = step(state, state->selected, motion);
	view->cursor.is_pinned = true;
}

static void describe(const struct view *view, struct heading *heading)
{
	profile_page_describe(view, heading);
	if (state_of(view)->summed)
		stpcpy(heading->mode, "from the waits");
}

static bool click(struct view *view, int y, int x)
{
	struct flame_state *state = state_of(view);
	int row = y - state->page.area.top;

	for (size_t i = 0; row >= 0 && i < state->laid.boxes.count; i++) {
		const struct flame_box *box = &state->laid.boxes.items[i];
		bool was_selected = box->node == state->selected;

		if (node_at(state, box->node)->depth == row + (int)view->cursor.top && x > box->x &&
		    x <= box->x + box->width) {
			state->selected = box->node;
			view->cursor.is_pinned = true;
			return was_selected;
		}
	}
	return false;
}

static void zoom_in(struct view *view, int key)
{
	state_of(view)->zoomed = state_of(view)->selected;
	view->cursor.top = view->cursor.line;
	view->cursor.is_pinned = true;
}

static bool zoom_out(struct view *view)
{
	bool was_zoomed = state_of(view)->zoomed != 0;

	state_of(view)->zoomed = 0;
	if (!was_zoomed && state_of(view)->is_over_waits && !state_of(view)->summed)
		sampling_control_leave(&view->screen->sampling);
	return was_zoomed;
}

static const struct action actions[] = {
	{ "zoom", "Enter", NEEDS_NOTHING, "zoom to the box; Esc zooms out", .run = zoom_in },
	{ "annotate", "a", NEEDS_NOTHING, "annotate the function's source", .run = profile_page_annotate },
	{ "search", "/", NEEDS_NOTHING, "mark the boxes whose names match", .run = view_ask_filter },
	{ .run = NULL },
};

static const struct key_group keys = { "In the flame graph", "profile", .actions = actions };

const struct view_type flame_view = {
	.name = "flame",
	.size = sizeof(struct flame_state),
	.keys = { &profile_keys, &keys },
	.key_bar = "Enter, a, t, Esc, /, m, E",
	.shows_measurements = true,
	.open = profile_page_open,
	.sync = follow_profile,
	.describe = describe,
	.close = close_view,
	.prepare = prepare,
	.draw = draw,
	.move = move_selection,
	.click = click,
	.back = zoom_out,
	.export = profile_page_export,
};
