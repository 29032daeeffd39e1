/* Where the wall time of the selected task's threads goes, and because of whom. */
#include <string.h>

#include "src/base/text.h"
#include "ui/screen/view_common/wait_page.h"
#include "ui/screen/widgets/table_widget.h"
#include "ui/table/waits/wait_columns.h"
#include "ui/table/waits/wait_text.h"

struct waits_state {
	struct wait_page page;
	struct area area; /* The titles and the rows. */
	uint64_t sought_thread; /* The serial of a thread whose first row is to be selected; or 0. */
};

static struct waits_state *state_of(const struct view *view)
{
	return (struct waits_state *)view;
}

void waits_open_task(struct screen *screen, const struct task *task, uint64_t thread)
{
	struct task focus = *task; /* It may belong to the view that is closed. */

	wait_control_select(&screen->waits, &focus);
	state_of(view_stack_reopen_tab(&screen->views, &waits_view))->sought_thread = thread;
}

void waits_open(struct view *view, int key)
{
	const struct task *task = &view->screen->selected_task;

	view->cursor.is_pinned = true;
	if (view->screen->setup->target->kind == TARGET_CPUS)
		messages_say(&view->screen->messages, "waits belong to threads and not to CPUs; run pfmtop without -C");
	else
		waits_open_task(view->screen, task, 0);
}

static bool has_tasks(const struct screen *screen)
{
	return screen->setup->target->kind != TARGET_CPUS;
}

static bool is_on(const struct screen *screen)
{
	return screen->waits.asked.id && !screen->link.has_ended;
}

static void turn_off(struct screen *screen)
{
	wait_control_stop(&screen->waits);
}

static void open_view(struct view *view)
{
	state_of(view)->page.query =
		(struct wait_query){ .folds = true, .hides_idle = !view->screen->setup->shows_idle_waits };
}

static void describe(const struct view *view, struct heading *heading)
{
	wait_page_describe(view, heading);
	if (*view->filter)
		text_append(heading->path, HEADING_SIZE, "  filter: %s", view->filter);
}

static uint64_t key_at(const void *rows, size_t line)
{
	return ((const struct wait_row *)rows)[line].key;
}

/* Draws as many of the summary's lines as `height` allows, and returns how many it has. */
static int flow_summary(const struct view *view, int height)
{
	const struct screen *screen = view->screen;
	const struct wait_list *list = &state_of(view)->page.list;
	struct vector phrases = { 0 };

	wait_text_summarise(list, &phrases);
	if (!wait_control_shown_request(&screen->waits).id)
		vector_push(&phrases, alloc_string(timeline_is_past(&screen->timeline) || screen->link.has_ended
		                                           ? "only glances were taken then"
		                                           : "only glances so far; z reads stacks and culprits"));
	else if (list->sums->refusal)
		vector_push(&phrases, alloc_string("some are hidden"));
	return canvas_flow(&screen->canvas, (struct area){ screen->body.top, height }, A_BOLD, &phrases);
}

static void prepare(struct view *view)
{
	struct waits_state *state = state_of(view);
	const struct wait_list *list = &state->page.list;
	const struct area *body = &view->screen->body;

	wait_page_build(&state->page, view->filter);
	for (size_t i = 0; state->sought_thread && i < list->rows.count; i++) {
		if (list->rows.items[i].thread->key.row == state->sought_thread) {
			cursor_select_key(&view->cursor, list->rows.items[i].key);
			state->sought_thread = 0;
		}
	}
	int above = flow_summary(view, 0);
	int below = body->height > 4 * EXPLANATION_LINES ? EXPLANATION_LINES - 1 : 0;

	state->area = (struct area){ body->top + above, body->height - above - below };
	cursor_follow(&view->cursor, list->rows.count, key_at, list->rows.items);
	cursor_scroll(&view->cursor, list->rows.count, state->area.height - 1);
	wait_page_select(&state->page, list->rows.count ? &list->rows.items[view->cursor.line] : NULL);
}

static const char *why_empty(const struct view *view)
{
	const struct screen *screen = view->screen;
	const struct snapshot *shown = timeline_shown(&screen->timeline);

	if (!shown || wait_control_is_starting(&screen->waits))
		return "Reading waits...";
	if (!shown->waits)
		return "This recording has no waits; record again with this version of pfmtop.";
	return *view->filter ? "Nothing matches the filter; Esc clears it."
	                     : "It had no threads then; a shows all tasks.";
}

static attr_t style_row(const void *owner, const void *item)
{
	const struct wait_row *row = item;

	if (row->culprit && row->culprit->is_deadlock)
		return A_BOLD | ((const struct canvas *)owner)->warning;
	return row->wait->is_idle || row->wait == wait_unread ? A_DIM : A_NORMAL;
}

static void explain(const struct view *view, const struct wait_row *row)
{
	const char *refusal = state_of(view)->page.list.sums->refusal;
	struct vector sentences = { 0 };
	char text[2 * WAIT_TEXT_SIZE] = "";

	wait_text_tell(row, &sentences);
	VECTOR_EACH (const char, sentence, &sentences)
		text_append(text, sizeof text, "%s ", sentence);
	vector_free_items(&sentences);
	canvas_explain(&view->screen->canvas, row->wait->is_hidden && refusal ? refusal : text);
}

static void draw(struct view *view)
{
	const struct waits_state *state = state_of(view);
	const struct wait_list *list = &state->page.list;
	const struct screen *screen = view->screen;
	struct table_columns columns;
	struct table_widget widget;

	if (!state->page.selected) {
		canvas_paragraph(&screen->canvas, screen->body, why_empty(view));
		return;
	}
	if (flow_summary(view, screen->body.height) >= screen->body.height)
		return;
	table_columns_make(&columns, &wait_table,
	                   (struct table_options){ AUDIENCE_SCREEN, .variant = wait_columns_variant(list) });
	table_widget_init(&widget, &screen->canvas, &columns, NULL);
	widget.owner = &screen->canvas;
	widget.style = style_row;
	table_widget_draw(&widget, state->area, TABLE_ROWS(list->rows.items, list->rows.count), &view->cursor);
	explain(view, state->page.selected);
}

static void move_selection(struct view *view, enum motion motion)
{
	cursor_move(&view->cursor, state_of(view)->page.list.rows.count, state_of(view)->area.height - 1, motion);
}

static bool click(struct view *view, int y, int x)
{
	return cursor_click(&view->cursor, state_of(view)->page.list.rows.count, y - state_of(view)->area.top - 1);
}

static void open_stack(struct view *view, int key)
{
	view->cursor.is_pinned = true;
	wait_detail_open(&state_of(view)->page, 0);
}

static void open_culprit(struct view *view, int key)
{
	view->cursor.is_pinned = true;
	if (wait_page_require_culprit(view,
	                              state_of(view)->page.selected ? state_of(view)->page.selected->culprit : NULL))
		wait_detail_open(&state_of(view)->page, 1);
}

static void toggle_idle(struct view *view, int key)
{
	state_of(view)->page.query.hides_idle ^= true;
}

static void toggle_folding(struct view *view, int key)
{
	state_of(view)->page.query.folds ^= true;
}

static void show_whole_target(struct view *view, int key)
{
	wait_control_select(&view->screen->waits, &(struct task){ 0 });
}

static void begin_anew(struct view *view, int key)
{
	wait_control_restart(&view->screen->waits);
}

static void end_reading(struct view *view, int key)
{
	turn_off(view->screen);
}

static const struct action actions[] = {
	{ "stack", "Enter", NEEDS_NOTHING, "the wait in full, with its stack", .run = open_stack },
	{ "culprit", "c", NEEDS_NOTHING, "go to the culprit", .run = open_culprit },
	{ "idle", "i", NEEDS_NOTHING, "show or fold away idle threads", .run = toggle_idle },
	{ "threads", "H", NEEDS_NOTHING, "list like threads one by one, or together", .run = toggle_folding },
	{ "all tasks", "a", NEEDS_NOTHING, "show the waits of the whole target", .run = show_whole_target },
	{ "filter", "/", NEEDS_NOTHING, "filter by name, kind, object or function", .run = view_ask_filter },
	{ "anew", "z", NEEDS_COUNTING, "begin reading the waits anew", .run = begin_anew },
	{ "end", "x", NEEDS_COUNTING, "go back to occasional glances", .run = end_reading },
	{ .run = NULL },
};

static const struct help_term terms[] = {
	{ "WALL%", "the share of the threads' wall time; ~ marks a share that is estimated from readings" },
	{ "ON", "the lock, file, address or pipe; [call] names the system call if there is no more to say" },
	{ "IN", "the innermost function outside the C library and the language's runtime" },
	{ "BECAUSE OF", "the task that is waited for; ~ marks one that is inferred, +N that N like it take turns" },
	{ .term = NULL },
};

static const struct key_group keys = { "In the table of waits", "waits", actions, terms };

const struct view_type waits_view = {
	.name = "waits",
	.tab = "Waits",
	.size = sizeof(struct waits_state),
	.keys = { &keys, &wait_keys },
	.key_bar = "Enter, c, f, i, Esc, p, a, m, /, [ ], H, z, x",
	.is_available = has_tasks,
	.is_on = is_on,
	.turn_off = turn_off,
	.open = open_view,
	.close = wait_page_close,
	.describe = describe,
	.prepare = prepare,
	.draw = draw,
	.move = move_selection,
	.click = click,
	.export = wait_page_export,
};
