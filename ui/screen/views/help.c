/* The help: the keys, those of the view that the user came from first; the marks and columns; and this run's notices.
 */
#include <stdlib.h>

#include "ui/screen/views/views.h"

enum {
	TERM_WIDTH = 19
};

struct help_state {
	struct view view;
	struct vector lines; /* Owned. Those that do not begin with a space are headings. */
	const struct view_type *about; /* The view whose keys come first. */
};

static const struct help_term marks[] = {
	{ "~", "an estimate, scaled up from part of the time" },
	{ ">", "at least this: part of the time was not counted" },
	{ "-", "not known; select the cell to see why" },
	{ "[ ]", "the final total of a task that has exited" },
	{ "+ -", "with a baseline: more, or less, than in that interval" },
	{ "own cost, targets", "pfmtop's share of a CPU; the most that measuring slows a process" },
	{ "spared", "threads that have no counters, to keep to --budget" },
	{ ":u", "counted in user mode only" },
	{ NULL, NULL },
};

static struct vector *lines_of(struct view *view)
{
	return &((struct help_state *)view)->lines;
}

static void close_view(struct view *view)
{
	vector_free_items(lines_of(view));
}

/* Frees the text. */
static void add_paragraph(struct vector *lines, int indent, char *text)
{
	canvas_wrap(text, COLS - 2, indent, lines);
	free(text);
}

static void add_entry(struct vector *lines, const char *term, const char *help)
{
	add_paragraph(lines, TERM_WIDTH + 3, alloc_format("  %-*s %s", TERM_WIDTH, term, help));
}

static void add_section(struct vector *lines, const char *heading, const struct help_term *terms)
{
	if (lines->count)
		vector_push(lines, alloc_string(""));
	vector_push(lines, alloc_string(heading));
	for (; terms && terms->term; terms++)
		add_entry(lines, terms->term, terms->help);
}

/* Leaves out the keys that the source cannot serve, and the whole group if none is left. */
static void add_group(struct view *view, const struct key_group *group)
{
	bool has_heading = false;

	for (const struct action *action = group->actions; action->run; action++) {
		if (!keymap_is_supported(view, action))
			continue;
		if (!has_heading)
			add_section(lines_of(view), group->title, group->terms);
		has_heading = true;
		add_entry(lines_of(view), action->keys, action->help);
	}
}

static bool has_group(const struct view_type *type, const struct key_group *group)
{
	size_t i = 0;

	while (keymap_group_of(type, i) && keymap_group_of(type, i) != group)
		i++;
	return keymap_group_of(type, i) != NULL;
}

static void add_columns(const struct screen *screen, struct vector *lines)
{
	const struct snapshot *shown = timeline_shown(&screen->timeline);
	bool follows_snapshot = shown && !source_link_can(&screen->link, SOURCE_CAN_COUNT);
	const struct event_list *events =
		follows_snapshot ? plan_editor_shown_events(&screen->editor, shown) : screen->editor.plan->events;
	struct table_columns columns;

	add_section(lines, "Columns", NULL);
	table_columns_make(
		&columns, &task_columns,
		(struct table_options){ AUDIENCE_SCREEN,
	                                screen->display.table.of_cpus ? CPUS_LISTED : TASKS_PROCESSES | TASKS_THREADS,
	                                MODE_RATE, events, .metrics = &screen->editor.plan->metrics });
	for (size_t i = 0; i < columns.count; i++)
		add_entry(lines, columns.items[i].title, columns.items[i].help);
}

static void move_window(struct view *view, enum motion motion)
{
	int height = view->screen->body.height;

	view->cursor.top =
		cursor_step(view->cursor.top, cursor_last_top(lines_of(view)->count, height) + 1, height, motion);
}

static void prepare(struct view *view)
{
	const struct screen *screen = view->screen;
	const struct view *home = screen->views.tabs.items[screen->views.home];
	struct vector *lines = lines_of(view);

	if (((struct help_state *)view)->about != home->type)
		view->cursor.top = 0;
	((struct help_state *)view)->about = home->type;
	vector_free_items(lines);
	add_section(lines, "Keys", NULL);
	add_entry(lines, "mouse", "select; click again to open; click a title to sort");
	for (size_t i = 0; keymap_group_of(home->type, i); i++)
		add_group(view, keymap_group_of(home->type, i));
	add_section(lines, "Marks", marks);
	for (size_t i = 0; keymap_group(i); i++)
		if (!has_group(home->type, keymap_group(i)))
			add_group(view, keymap_group(i));
	add_columns(screen, lines);
	if (screen->messages.notices.count)
		add_section(lines, "What is missing here (pfmtop doctor tries everything)", NULL);
	VECTOR_EACH (const char, notice, &screen->messages.notices)
		add_paragraph(lines, 4, alloc_format("  %s", notice));
	move_window(view, MOVE_LEFT); /* Moves nothing, but keeps the window inside the text after a resize. */
}

static void draw(struct view *view)
{
	const struct screen *screen = view->screen;
	const struct vector *lines = lines_of(view);

	for (int i = 0; i < screen->body.height && view->cursor.top + (size_t)i < lines->count; i++) {
		const char *text = lines->items[view->cursor.top + (size_t)i];

		canvas_put(&screen->canvas, screen->body.top + i, 1, *text == ' ' ? A_NORMAL : A_BOLD, text);
	}
	if (view->cursor.top + (size_t)screen->body.height < lines->count)
		canvas_put(&screen->canvas, LINES - 2, 1, screen->canvas.accent, "more below: PgDn");
}

static bool go_home(struct view *view)
{
	view_stack_show_position(&view->screen->views, view->screen->views.home);
	return true;
}

const struct view_type help_view = {
	.name = "help",
	.tab = "Help",
	.size = sizeof(struct help_state),
	.key_bar = "Esc, Tab",
	.close = close_view,
	.prepare = prepare,
	.draw = draw,
	.move = move_window,
	.back = go_home,
};
