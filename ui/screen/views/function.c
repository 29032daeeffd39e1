/* One function of a profile: its hottest lines, its callers and its callees. */
#include "src/base/u64.h"
#include "ui/screen/view_common/profile_page.h"
#include "ui/screen/widgets/profile_rows.h"

enum {
	SECTIONS = 4,
	LINES_SECTION = 1,
	FEWEST_LINES = 3,
};

struct function_state {
	struct profile_page page;
	uint32_t function;
	struct function_hotspots lists;
};

/* A line of the view: a row, or without one the title of its section. */
struct function_line {
	size_t section;
	const struct hotspots *list;
	const struct hotspot *row;
};

static struct function_state *state_of(const struct view *view)
{
	return (struct function_state *)view;
}

void function_open(struct screen *screen, uint32_t function)
{
	state_of(view_stack_push_on_root(&screen->views, &function_view))->function = function;
}

static void close_view(struct view *view)
{
	hotspots_free_function(&state_of(view)->lists);
}

/* Fills in the line at `index`, or zeros if there is none. Returns how many lines there are. */
static size_t find_line(const struct function_hotspots *of, size_t index, struct function_line *line)
{
	const struct hotspots *lists[SECTIONS] = { &of->function, &of->lines, &of->callers, &of->callees };
	size_t count = 0;

	*line = (struct function_line){ 0 };
	for (size_t section = 0; section < SECTIONS; section++) {
		const struct hotspots *list = lists[section];
		size_t rows = list->rows.count;

		if (section == LINES_SECTION) /* The other lines are a key away, and must not hide the callers. */
			rows = min_u64(rows, max_u64(FEWEST_LINES, (uint64_t)LINES / 6));
		size_t first = count + (section > 0 && rows > 0);

		if (index >= count && index < first + rows)
			*line = (struct function_line){ section, list,
				                        index < first ? NULL : &list->rows.items[index - first] };
		count = first + rows;
	}
	return count;
}

static uint64_t key_at(const void *lists, size_t index)
{
	struct function_line line;

	find_line(lists, index, &line);
	return line.row ? line.row->key * SECTIONS + line.section : UINT64_MAX;
}

/* Takes the cursor off a section's title. */
static void skip_title(struct view *view, enum motion motion)
{
	struct function_line line;
	size_t count = find_line(&state_of(view)->lists, view->cursor.line, &line);

	if (line.list && !line.row)
		cursor_move(&view->cursor, count, 1, motion);
}

static void prepare(struct view *view)
{
	struct function_state *state = state_of(view);
	const struct sampling_control *sampling = &view->screen->sampling;
	struct function_line line;

	if (profile_page_restamp(&state->page.stamp, sampling, &sampling->query))
		hotspots_build_function(&state->lists, sampling->shown, &sampling->query, state->function);
	size_t count = find_line(&state->lists, 0, &line);

	cursor_follow(&view->cursor, count, key_at, &state->lists);
	skip_title(view, MOVE_DOWN);
	profile_page_lay_out(&state->page, count);
	find_line(&state->lists, view->cursor.line, &line);
	state->page.selected = line.row ? *line.row : (struct hotspot){ 0 };
}

static void draw(struct view *view)
{
	static const char *const titles[SECTIONS] = { "FUNCTION", "ITS HOTTEST LINES", "CALLERS", "CALLEES" };
	const struct function_state *state = state_of(view);
	const struct sampling_control *sampling = &view->screen->sampling;
	const struct canvas *canvas = &view->screen->canvas;
	struct profile_context context = { sampling->shown, sampling->query, .sum = state->lists.function.sum };
	struct area area = state->page.area;
	struct table_widget widget;

	if (!profile_page_draw_summary(&state->page))
		return;
	context.query.by = BY_FUNCTION;
	context.query.by_self = true;
	profile_rows_lay_out(&widget, canvas, &context, NULL);
	table_widget_draw_titles(&widget, area.top - 1);
	for (size_t i = view->cursor.top; (int)(i - view->cursor.top) < area.height && i < state->page.count; i++) {
		int y = area.top + (int)(i - view->cursor.top);
		struct function_line line;

		find_line(&state->lists, i, &line);
		context.query.by_total = sampling->query.by_total || line.section > 0;
		if (line.row)
			table_widget_draw_row(&widget, y, line.row, i == view->cursor.line ? A_REVERSE : A_NORMAL);
		else
			canvas_put(canvas, y, widget.items[table_widget_find(&widget, "name")].x, A_BOLD,
			           titles[line.section]);
	}
	if (state->page.selected.symbol)
		profile_rows_explain(canvas, &context, &state->page.selected);
}

static void move_selection(struct view *view, enum motion motion)
{
	profile_page_move(view, motion);
	skip_title(view, motion == MOVE_UP ? MOVE_UP : MOVE_DOWN);
}

static void open_selected(struct view *view, int key)
{
	const struct hotspot *row = &state_of(view)->page.selected;

	if (row->symbol && (row->file || view->cursor.line == 0))
		profile_page_annotate(view, key);
	else if (row->symbol)
		function_open(view->screen, profile_page_position(view, row->symbol));
}

static const struct action actions[] = {
	{ "open", "Enter", NEEDS_NOTHING, "go to the caller, the callee or the line", .run = open_selected },
	{ "annotate", "a", NEEDS_NOTHING, "annotate the function's source", .run = profile_page_annotate },
	{ "flame", "f", NEEDS_NOTHING, "the flame graph", .run = profile_page_open_flame },
	{ "inlined", "I", NEEDS_NOTHING, "count samples for inlined functions", .run = profile_page_toggle_inlined },
	{ .run = NULL },
};

static const struct key_group keys = { "Among a function's callers and callees", "profile", .actions = actions };

static void export_view(const struct view *view, struct page *page)
{
	profile_page_export(view, page);
	page->function = state_of(view)->function;
}

const struct view_type function_view = {
	.name = "function",
	.size = sizeof(struct function_state),
	.keys = { &profile_keys, &keys },
	.key_bar = "Enter, a, f, t, Esc, m",
	PROFILE_PAGE_OPERATIONS,
	.close = close_view,
	.prepare = prepare,
	.draw = draw,
	.move = move_selection,
	.click = profile_page_click,
	.export = export_view,
};
