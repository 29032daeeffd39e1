/* A function's annotated code: its source lines or its instructions, each with its share of the samples. */
#include <stdlib.h>
#include <string.h>

#include "src/base/function_name.h"
#include "src/base/text.h"
#include "src/base/u64.h"
#include "ui/screen/view_common/profile_page.h"
#include "ui/screen/widgets/table_widget.h"
#include "ui/table/profile/profile_columns.h"

enum {
	TEXT_STEP = 8,
	LONGEST_TEXT = 400,
};

static const double hot_percent = 5;

struct code_state {
	struct profile_page page;
	uint32_t function; /* For an inlined function, the real one that holds it. */
	struct annotation *annotation; /* Retained; NULL until the source has sent it. */
	const char *sought_file; /* With `sought_line`, the line to select; NULL for the hottest. */
	uint32_t sought_line;
	struct code_listing listing;
};

static struct code_state *state_of(const struct view *view)
{
	return (struct code_state *)view;
}

void code_open(struct screen *screen, const struct hotspot *row)
{
	const struct sampling_control *sampling = &screen->sampling;
	struct code_state *state = state_of(view_stack_push(&screen->views, &code_view));
	uint32_t function = profile_page_position(&state->page.view, row->symbol);
	struct function_hotspots lists = { 0 };

	/* An inlined function's code lies among other code, which may be hotter. Open it at its own hottest line. */
	if (!row->file && row->symbol->kind == SYMBOL_INLINED)
		hotspots_build_function(&lists, sampling->shown, &sampling->query, function);
	row = lists.lines.rows.count ? lists.lines.rows.items : row;
	state->sought_file = row->file;
	state->sought_line = row->line;
	hotspots_free_function(&lists);
	state->function = code_listing_outer_function(sampling->shown, &sampling->query, function);
	if (!source_link_can(&screen->link, SOURCE_CAN_SAMPLE) ||
	    sampling->shown->sampling.id == sampling->asked.sampling.id)
		source_link_send(&screen->link, &(struct command){ COMMAND_READ_CODE, .symbol = state->function,
		                                                   .profile = sampling->shown });
	else
		state->annotation =
			annotation_outline(sampling->shown, state->function,
		                           "only the latest profile has its source; return to it with Space");
}

static void close_view(struct view *view)
{
	annotation_release(state_of(view)->annotation);
	free(state_of(view)->listing.rows.items);
}

static void take_update(struct view *view, const struct update *update)
{
	struct code_state *state = state_of(view);

	if (!state->annotation && update->code && update->code->symbol == state->function &&
	    update->code->sampling_id == sampling_control_settings(&view->screen->sampling)->id)
		state->annotation = annotation_retain(update->code);
}

static bool shows_instructions(const struct code_state *state)
{
	return state->page.view.screen->sampling.shows_instructions || state->annotation->lines.count == 0;
}

/* Drops the lines that have neither text nor samples, and the files that have only such lines. */
static void drop_blanks(struct code_listing *listing)
{
	struct code_listing_row *rows = listing->rows.items;
	size_t kept = 0;

	for (size_t i = 0; i < listing->rows.count; i++) {
		kept -= kept && rows[kept - 1].kind == CODE_LISTING_FILE && rows[i].kind == CODE_LISTING_FILE;
		if (rows[i].kind != CODE_LISTING_LINE || rows[i].text || rows[i].total.samples > 0)
			rows[kept++] = rows[i];
	}
	listing->rows.count = kept - (kept && rows[kept - 1].kind == CODE_LISTING_FILE);
}

static void prepare(struct view *view)
{
	struct code_state *state = state_of(view);
	const struct sampling_control *sampling = &view->screen->sampling;
	struct cursor *cursor = &view->cursor;

	if (state->annotation && profile_page_restamp(&state->page.stamp, sampling, &sampling->query)) {
		code_listing_build(&state->listing, sampling->shown, &sampling->query, state->annotation,
		                   shows_instructions(state));
		if (!shows_instructions(state))
			drop_blanks(&state->listing);
	}
	if (state->annotation && !cursor->is_pinned) {
		cursor->line = state->sought_file ? code_listing_hottest(&state->listing, &sampling->query,
		                                                         state->sought_file, state->sought_line)
		                                  : code_listing_hottest_user_line(&state->listing, &sampling->query);
		cursor->top = delta_u64((uint64_t)(LINES / 3), cursor->line);
	}
	cursor->is_pinned = state->annotation != NULL;
	profile_page_lay_out(&state->page, state->listing.rows.count);
	state->page.selected.symbol = &sampling->shown->symbols.items[state->function];
}

static attr_t style_of(const void *owner, const void *data)
{
	const struct code_state *state = owner;
	const struct code_listing_row *row = data;

	if (profile_query_percent(&state->page.stamp.query, &row->self, &state->listing.sum) >= hot_percent)
		return A_BOLD;
	if (row->kind == CODE_LISTING_FILE)
		return A_UNDERLINE;
	return row->kind == CODE_LISTING_LINE && shows_instructions(state) ? A_DIM : A_NORMAL;
}

/* The title of the last column names the function. */
static void draw_listing(const struct code_state *state, const char *function, const char *module)
{
	const struct view *view = &state->page.view;
	struct profile_context context = { view->screen->sampling.shown, state->page.stamp.query, state->listing.sum,
		                           .code_offset = view->cursor.text_offset };
	struct table_columns columns;
	struct table_widget widget;

	profile_columns_make(&columns,
	                     state->annotation && shows_instructions(state) ? PROFILE_INSTRUCTIONS : PROFILE_SOURCE,
	                     AUDIENCE_SCREEN, &context);
	char *title = columns.items[columns.count - 1].title;

	function_name_shorten(function, COLS / 2, title, COLUMN_TITLE_SIZE);
	text_append(title, COLUMN_TITLE_SIZE, " in %s", module);
	table_widget_init(&widget, &view->screen->canvas, &columns, NULL);
	widget.owner = state;
	widget.style = style_of;
	table_widget_draw(&widget, (struct area){ state->page.area.top - 1, state->page.area.height + 1 },
	                  TABLE_ROWS(state->listing.rows.items, state->page.count), &view->cursor);
}

static void draw(struct view *view)
{
	const struct code_state *state = state_of(view);
	const struct symbol *function = state->page.selected.symbol;
	const char *module = view->screen->sampling.shown->modules.items[function->module].name;
	const struct code_listing_row *row = state->page.count ? &state->listing.rows.items[view->cursor.line] : NULL;
	char text[3 * NAME_SIZE] = "";

	if (!profile_page_draw_summary(&state->page))
		return;
	draw_listing(state, function->name, module);
	if (!state->annotation)
		text_append(text, sizeof text, "Reading the code...");
	else if (*state->annotation->remark.message)
		text_append(text, sizeof text, "%s: %s", module, state->annotation->remark.message);
	else if (row && row->line)
		text_append(text, sizeof text, "%s:%u", row->file, row->line);
	canvas_explain(&view->screen->canvas, text);
}

static void move_selection(struct view *view, enum motion motion)
{
	if (motion == MOVE_LEFT && view->cursor.text_offset > 0)
		view->cursor.text_offset -= TEXT_STEP;
	else if (motion == MOVE_RIGHT && view->cursor.text_offset < LONGEST_TEXT)
		view->cursor.text_offset += TEXT_STEP;
	else
		profile_page_move(view, motion);
}

/* The selection stays with its source line. */
static void toggle_instructions(struct view *view, int key)
{
	struct code_state *state = state_of(view);

	if (state->page.count == 0)
		return;
	state->sought_file = state->listing.rows.items[view->cursor.line].file;
	state->sought_line = state->listing.rows.items[view->cursor.line].line;
	view->screen->sampling.shows_instructions ^= true;
	state->page.stamp.is_valid = view->cursor.is_pinned = false;
}

/* From the coolest row it goes round to the hottest. */
static void go_to_next_hottest(struct view *view, int key)
{
	const struct code_listing *listing = &state_of(view)->listing;
	const struct profile_query *query = &view->screen->sampling.query;
	double best = 0;

	if (listing->rows.count == 0)
		return;
	double present = profile_query_weight(query, &listing->rows.items[view->cursor.line].self);
	size_t next = code_listing_hottest(listing, query, NULL, 0);

	for (size_t i = 0; i < listing->rows.count; i++) {
		double weight = profile_query_weight(query, &listing->rows.items[i].self);

		if (weight > best && (weight < present || (weight == present && i > view->cursor.line))) {
			best = weight;
			next = i;
		}
	}
	view->cursor.line = next;
}

static const struct action actions[] = {
	{ "instructions", "i Enter", NEEDS_NOTHING, "show or hide the instructions", .run = toggle_instructions },
	{ "next hottest", "n", NEEDS_NOTHING, "go to the next hottest line", .run = go_to_next_hottest },
	{ .run = NULL },
};

static const struct key_group keys = { "In annotated code", "profile", .actions = actions };

static void export_view(const struct view *view, struct page *page)
{
	profile_page_export(view, page);
	page->function = state_of(view)->function;
	page->code = state_of(view)->annotation;
}

const struct view_type code_view = {
	.name = "code",
	.size = sizeof(struct code_state),
	.keys = { &profile_keys, &keys },
	.key_bar = "t, i, n, Esc, m",
	PROFILE_PAGE_OPERATIONS,
	.close = close_view,
	.take_update = take_update,
	.prepare = prepare,
	.draw = draw,
	.move = move_selection,
	.click = profile_page_click,
	.export = export_view,
};
