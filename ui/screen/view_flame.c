/* The flame graph, growing down from all the samples. */
#include <stdlib.h>
#include <string.h>

#include "src/base/function_name.h"
#include "src/base/text.h"
#include "ui/screen/profile_page.h"

static const struct flame_node *node_at(const struct screen *screen, uint32_t node)
{
	return &screen->profiler.flame.nodes.items[node];
}

static const struct symbol *symbol_of(const struct screen *screen, uint32_t node)
{
	return &screen->profiler.shown->symbols.items[node_at(screen, node)->symbol];
}

static const struct flame_box *box_of(const struct screen *screen, uint32_t node)
{
	const struct flame_boxes *laid = &screen->profiler.boxes;

	for (size_t i = 0; i < laid->boxes.count; i++)
		if (laid->boxes.items[i].node == node)
			return &laid->boxes.items[i];
	return NULL;
}

static bool matches(struct screen *screen, uint32_t node)
{
	const char *sought = state_cursor(screen)->filter;

	return node && *sought && strcasestr(symbol_of(screen, node)->name, sought);
}

/* Until the user moves: the widest box that matches the search, or else that of the function that led here. */
static void select_first(struct screen *screen)
{
	struct profiler *profiler = &screen->profiler;
	int widest = 0;

	for (const struct flame_box *box = profiler->boxes.boxes.items;
	     box < profiler->boxes.boxes.items + profiler->boxes.boxes.count; box++) {
		bool is_sought = *state_cursor(screen)->filter
		                         ? matches(screen, box->node)
		                         : node_at(screen, box->node)->symbol == profiler->function;

		if (is_sought && box->width > widest) {
			widest = box->width;
			profiler->flame_node = box->node;
		}
	}
}

static int count_levels(const struct screen *screen)
{
	const struct flame_boxes *laid = &screen->profiler.boxes;
	int levels = 0;

	for (size_t i = 0; i < laid->boxes.count; i++)
		if (node_at(screen, laid->boxes.items[i].node)->depth >= levels)
			levels = node_at(screen, laid->boxes.items[i].node)->depth + 1;
	return levels;
}

static void prepare(struct screen *screen)
{
	struct profiler *profiler = &screen->profiler;
	struct cursor *cursor = state_cursor(screen);

	if (profile_page_must_fold(screen, &profiler->query, 0))
		flame_build(&profiler->flame, profiler->shown, &profiler->query);
	if (!profiler->shown)
		return;
	if (profiler->zoomed >= profiler->flame.nodes.count || profiler->flame_node >= profiler->flame.nodes.count)
		profiler->zoomed = profiler->flame_node = 0;
	flame_lay_out(&profiler->flame, &profiler->query, profiler->zoomed, COLS > 2 ? COLS - 2 : 1, &profiler->boxes);
	if (!cursor->pinned)
		select_first(screen);
	while (!box_of(screen, profiler->flame_node))
		profiler->flame_node = node_at(screen, profiler->flame_node)->parent;
	cursor->line = (size_t)node_at(screen, profiler->flame_node)->depth;
	profile_page_scroll(screen, (size_t)count_levels(screen));
}

static void draw_box(struct screen *screen, const struct flame_box *box, int y)
{
	const struct canvas *canvas = &screen->canvas;
	const struct symbol *symbol = symbol_of(screen, box->node);
	bool is_kernel = *screen->profiler.shown->modules.items[symbol->module].name == '[';
	attr_t style = is_kernel ? canvas->waiting : symbol->kind == SYMBOL_INLINED ? canvas->accent : canvas->running;
	bool is_match = matches(screen, box->node);
	char name[NAME_SIZE];
	int x = 1 + box->x;

	if (*state_cursor(screen)->filter)
		style = is_match ? A_BOLD | A_UNDERLINE | canvas->warning : A_DIM;
	if (box->node == screen->profiler.flame_node)
		style = A_REVERSE;
	for (int i = 0; i < box->width; i++)
		canvas_put(canvas, y, x + i, style, is_match ? "*" : canvas->unicode ? "─" : "-");
	canvas_put(canvas, y, x, style, box->width > 1 ? "[" : is_match ? "*" : "|");
	function_name_shorten(box->node ? symbol->name : "all", box->width - 2, name, sizeof name);
	/* Green and cyan will do for a line, but are hard to read on white. */
	canvas_put_until(canvas, y, x + 1, x + box->width - 1, style & ~(attr_t)A_COLOR, name);
	if (box->width > 1)
		canvas_put(canvas, y, x + box->width - 1, style, "]");
}

/* Of the samples under a node, those that pass through a match. */
static double matched_weight(struct screen *screen, uint32_t node)
{
	double weight = 0;

	if (matches(screen, node))
		return profile_query_weight(&screen->profiler.query, &node_at(screen, node)->total);
	for (uint32_t child = node_at(screen, node)->first_child; child; child = node_at(screen, child)->next_sibling)
		weight += matched_weight(screen, child);
	return weight;
}

static void draw_title(struct screen *screen, int y)
{
	const struct profiler *profiler = &screen->profiler;
	double whole = profile_query_weight(&profiler->query, &node_at(screen, 0)->total);
	char title[2 * NAME_SIZE] = "FLAME GRAPH";
	int hidden = count_levels(screen) - (int)state_cursor(screen)->top - profile_page_area(screen).height;

	if (hidden > 0)
		text_append(title, sizeof title, "   %d more below", hidden);
	if (*state_cursor(screen)->filter && whole > 0)
		text_append(title, sizeof title, "   %.1f%% match", 100 * matched_weight(screen, 0) / whole);
	if (profiler->zoomed)
		text_append(title, sizeof title, "   zoomed to %s", symbol_of(screen, profiler->zoomed)->name);
	canvas_put(&screen->canvas, y, 1, A_BOLD, title);
}

static void draw(struct screen *screen)
{
	const struct profiler *profiler = &screen->profiler;
	struct area area = profile_page_area(screen);
	char text[3 * NAME_SIZE] = "";

	if (!profile_page_draw_summary(screen))
		return;
	draw_title(screen, area.top - 1);
	for (size_t i = 0; i < profiler->boxes.boxes.count; i++) {
		int row = node_at(screen, profiler->boxes.boxes.items[i].node)->depth - (int)state_cursor(screen)->top;

		if (row >= 0 && row < area.height)
			draw_box(screen, &profiler->boxes.boxes.items[i], area.top + row);
	}
	const struct flame_node *node = node_at(screen, profiler->flame_node);
	const struct symbol *symbol = symbol_of(screen, profiler->flame_node);
	struct weights own =
		flame_self_weights(&profiler->flame, profiler->shown, &profiler->query, profiler->flame_node);

	text_append(text, sizeof text, "%.1f%% in all, %.1f%% itself: %s",
	            profile_query_percent(&profiler->query, &node->total, &node_at(screen, 0)->total),
	            profile_query_percent(&profiler->query, &own, &node_at(screen, 0)->total),
	            profiler->flame_node ? symbol->name : "all samples");
	if (symbol->module)
		text_append(text, sizeof text, "%s in %s", symbol->kind == SYMBOL_INLINED ? " (inlined)" : "",
		            profiler->shown->modules.items[symbol->module].name);
	profile_page_explain(screen, node->total.samples > 0 ? text : "No samples yet.");
}

/* Where one step leads: to the caller, to the widest callee, or to the next box at the same depth. */
static uint32_t step(const struct screen *screen, uint32_t from, enum motion motion)
{
	const struct flame_boxes *laid = &screen->profiler.boxes;
	const struct flame_box *start = box_of(screen, from);
	const struct flame_box *best = NULL;

	if (motion == MOVE_UP)
		return node_at(screen, from)->parent;
	for (const struct flame_box *box = laid->boxes.items; box < laid->boxes.items + laid->boxes.count; box++) {
		const struct flame_node *node = node_at(screen, box->node);
		bool is_level = node->depth == node_at(screen, from)->depth;

		if (motion == MOVE_DOWN   ? box->node && node->parent == from && (!best || box->width > best->width)
		    : motion == MOVE_LEFT ? is_level && box->x < start->x
		                          : is_level && box->x > start->x && !best)
			best = box;
	}
	return best ? best->node : from;
}

static void move_selection(struct screen *screen, enum motion motion)
{
	struct profiler *profiler = &screen->profiler;
	bool is_far = motion == MOVE_HOME || motion == MOVE_END;
	bool is_page = motion == MOVE_PAGE_UP || motion == MOVE_PAGE_DOWN;

	if (is_far || is_page)
		motion = motion == MOVE_HOME || motion == MOVE_PAGE_UP ? MOVE_UP : MOVE_DOWN;
	for (int left = is_far    ? MAX_STACK_FRAMES
	                : is_page ? profile_page_area(screen).height
	                          : 1;
	     profiler->shown && left > 0; left--)
		profiler->flame_node = step(screen, profiler->flame_node, motion);
	state_cursor(screen)->pinned = true;
}

static bool click(struct screen *screen, int y, int x)
{
	struct profiler *profiler = &screen->profiler;
	int row = y - profile_page_area(screen).top;

	for (size_t i = 0; row >= 0 && i < profiler->boxes.boxes.count; i++) {
		const struct flame_box *box = &profiler->boxes.boxes.items[i];
		bool again = box->node == profiler->flame_node;

		if (node_at(screen, box->node)->depth == row + (int)state_cursor(screen)->top && x > box->x &&
		    x <= box->x + box->width) {
			profiler->flame_node = box->node;
			state_cursor(screen)->pinned = true;
			return again;
		}
	}
	return false;
}

static void zoom(struct screen *screen)
{
	screen->profiler.zoomed = screen->profiler.flame_node;
	state_cursor(screen)->top = state_cursor(screen)->line;
	state_cursor(screen)->pinned = true;
}

static struct hotspot selected_row(struct screen *screen)
{
	uint32_t node = screen->profiler.flame_node;

	return (struct hotspot){ .symbol = node ? symbol_of(screen, node) : NULL };
}

const struct view flame_view = { prepare, draw, move_selection, click, .choose = zoom, .selected_row = selected_row };
