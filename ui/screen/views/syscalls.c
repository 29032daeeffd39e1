/* The system calls of the selected task or of the whole target, by name. */
#include <stdlib.h>
#include <string.h>

#include "src/base/text.h"
#include "ui/report/page/page.h"
#include "ui/screen/views/views.h"
#include "ui/screen/widgets/table_widget.h"
#include "ui/table/syscall_table.h"

struct syscalls_state {
	struct view view;
	struct syscall_list list;
	struct area area; /* The titles and the rows. */
	bool by_total;
};

static struct syscalls_state *state_of(const struct view *view)
{
	return (struct syscalls_state *)view;
}

void syscalls_open(struct view *view, int key)
{
	struct screen *screen = view->screen;

	view->cursor.is_pinned = true;
	if (sampling_control_select_syscalls(&screen->sampling, &screen->selected_task))
		view_stack_push(&screen->views, &syscalls_view);
}

static void close_view(struct view *view)
{
	syscall_table_free(&state_of(view)->list);
}

static void describe(const struct view *view, struct heading *heading)
{
	const struct sampling_control *sampling = &view->screen->sampling;
	const struct profile *profile = sampling->syscalls;

	stpcpy(heading->mode, profile && !profile->status.is_running ? "average per second" : "per second");
	*heading->note = *heading->limits = *heading->baseline = '\0';
	heading->threads = 0;
	view_add_task_step(heading, sampling->query.only_pid || *sampling->query.only_group
	                                    ? &view->screen->selected_task
	                                    : &sampling_control_settings(sampling)->focus);
	if (*view->filter)
		text_append(heading->path, HEADING_SIZE, "  filter: %s", view->filter);
	if (profile && !profile->status.is_running)
		view_tell_if_over(view, heading, "this count", profile->status.end_ns);
	if (profile && profile->status.places && !profile->status.places_left)
		stpcpy(heading->stopped, "what was measured has exited; the totals are final");
}

static uint64_t key_at(const void *rows, size_t line)
{
	return ((const struct syscall_row *)rows)[line].symbol;
}

/* Draws as many of the summary's lines as `height` allows, and returns how many it has. */
static int flow_summary(const struct view *view, int height)
{
	struct vector phrases = { 0 };

	syscall_table_summarise(&state_of(view)->list, &phrases);
	return canvas_flow(&view->screen->canvas, (struct area){ view->screen->body.top, height }, A_BOLD, &phrases);
}

static void prepare(struct view *view)
{
	struct syscalls_state *state = state_of(view);
	const struct screen *screen = view->screen;
	const struct profile *profile = screen->sampling.syscalls;
	struct profile_query query = screen->sampling.query;

	syscall_table_free(&state->list);
	if (!profile)
		return;
	struct profile_range interval = sampling_control_shown_samples(&screen->sampling);

	memcpy(query.filter, view->filter, sizeof query.filter);
	query.by_total = state->by_total;
	syscall_table_build(&state->list, profile, &query, profile->status.is_running ? &interval : NULL);
	free(interval.delta.stacks.items);
	int above = flow_summary(view, 0);

	state->area = (struct area){ screen->body.top + above, screen->body.height - above };
	cursor_follow(&view->cursor, state->list.rows.count, key_at, state->list.rows.items);
	cursor_scroll(&view->cursor, state->list.rows.count, state->area.height - 1);
}

static const char *why_empty(const struct view *view)
{
	const struct sampling_control *sampling = &view->screen->sampling;

	if (sampling->syscalls)
		return state_of(view)->list.sum.in_total.calls > 0 ? "Nothing matches the filter; Esc clears it."
		                                                   : "No system call has returned yet.";
	if (timeline_is_past(sampling->timeline))
		return "System calls were not being counted at this time.";
	return sampling->asked.sampling.of_syscalls && sampling->asked.purpose != SAMPLING_OFF
	               ? "Counting..."
	               : "System calls are not being counted; z starts.";
}

/* Tells how often the selected call failed with each error, or else what the figures lack. */
static void explain(const struct view *view)
{
	const struct syscall_list *list = &state_of(view)->list;
	const struct syscall_row *row = &list->rows.items[view->cursor.line];
	struct vector advice = { 0 };
	char text[NAME_SIZE] = "";

	for (size_t i = 0; i < row->errors.count; i++)
		text_append(text, sizeof text, "%s%s %.0f%%", i ? ", " : "of its errors: ", row->errors.items[i].name,
		            100 * row->errors.items[i].in_total / row->in_total.errors);
	syscall_table_advise(list, &advice);
	canvas_explain(&view->screen->canvas, *text || !advice.count ? text : advice.items[0]);
	vector_free_items(&advice);
}

static void draw(struct view *view)
{
	const struct syscalls_state *state = state_of(view);
	const struct screen *screen = view->screen;
	struct table_columns columns;
	struct table_widget widget;

	if (state->list.rows.count == 0) {
		canvas_paragraph(&screen->canvas, screen->body, why_empty(view));
		return;
	}
	if (flow_summary(view, screen->body.height) >= screen->body.height)
		return;
	table_columns_make(
		&columns, &syscall_table,
		(struct table_options){ AUDIENCE_SCREEN, SYSCALLS_INTERVAL | SYSCALLS_TOTAL, .context = &state->list });
	table_widget_init(&widget, &screen->canvas, &columns, state->by_total ? "calls" : "calls_per_s");
	table_widget_draw(&widget, state->area, TABLE_ROWS(state->list.rows.items, state->list.rows.count),
	                  &view->cursor);
	explain(view);
}

static void move_selection(struct view *view, enum motion motion)
{
	cursor_move(&view->cursor, state_of(view)->list.rows.count, state_of(view)->area.height - 1, motion);
}

static bool click(struct view *view, int y, int x)
{
	cursor_click(&view->cursor, state_of(view)->list.rows.count, y - state_of(view)->area.top - 1);
	return false;
}

static bool back(struct view *view)
{
	sampling_control_leave(&view->screen->sampling);
	return false;
}

static void choose_order(struct view *view, int key)
{
	state_of(view)->by_total = key == '>';
	view->cursor.is_pinned = false;
}

static void begin_anew(struct view *view, int key)
{
	struct sampling_control *sampling = &view->screen->sampling;

	sampling_control_start(sampling,
	                       (struct sampling){ .of_syscalls = true, .focus = sampling->asked.sampling.focus }, NULL);
}

static void show_whole_target(struct view *view, int key)
{
	sampling_control_select_syscalls(&view->screen->sampling, &(struct task){ 0 });
}

static const struct action actions[] = {
	{ "all tasks", "a", NEEDS_NOTHING, "show the calls of the whole target", .run = show_whole_target },
	{ "filter", "/", NEEDS_NOTHING, "filter by name", .run = view_ask_filter },
	{ "sort", "< >", NEEDS_NOTHING, "sort by the rate or by the total", .run = choose_order },
	{ "anew", "z", NEEDS_SAMPLING, "begin counting anew", .run = begin_anew },
	{ .run = NULL },
};

static const struct key_group keys = { "In the table of system calls", "syscalls", .actions = actions };

static void export_view(const struct view *view, struct page *page)
{
	page->view = RUN_SYSCALLS;
	memcpy(page->query.filter, view->filter, sizeof page->query.filter);
}

const struct view_type syscalls_view = {
	.name = "syscalls",
	.size = sizeof(struct syscalls_state),
	.shows_measurements = true,
	.keys = { &keys },
	.key_bar = "Esc, a, /, < >, z, [ ], Space",
	.close = close_view,
	.describe = describe,
	.prepare = prepare,
	.draw = draw,
	.move = move_selection,
	.click = click,
	.back = back,
	.export = export_view,
};
