/*
 * The help on the view that the user came from: its keys and columns, the header, and this run's notices. A search
 * covers all views.
 */
#include <stdlib.h>
#include <string.h>

#include "src/base/text.h"
#include "ui/screen/terminal/key_codes.h"
#include "ui/screen/views/views.h"

enum {
	TERM_WIDTH = 19,
	MAIN_KEYS = 8,
};

struct help_state {
	struct view view;
	struct vector lines; /* Owned. Those that do not begin with a space are headings. */
	/* What `lines` were last built for. The text starts at its top when these change. */
	const struct view_type *about;
	char searched[FILTER_SIZE];
	const char *heading; /* While building: that of the section, until its first entry has been added. */
	struct vector main_actions; /* While building: those that the first section has. */
};

static const struct help_term header_terms[] = {
	{ "CPU", "the whole machine: a bar for each CPU, and how busy they are" },
	{ "usr sys irq", "% of all CPUs' time in programs, the kernel, interrupts" },
	{ "io, steal", "% of it idle with I/O pending; taken by the hypervisor" },
	{ "load", "tasks that run, or wait for a CPU or a disk, on average" },
	{ "mem", "the memory that is not available, and all there is" },
	{ "forks", "new processes and threads on the whole machine" },
	{ "stall%", "% of the time that some task waited for a CPU, for I/O or for memory" },
	{ "own cost, targets", "pfmtop's share of a CPU; the most that measuring slows a process" },
	{ "12/13 counted", "12 of the target's 13 threads have counters; the others have only the figures of /proc" },
	{ "spared", "threads that have no counters, to keep to --budget" },
	{ "(on)", "this tab goes on measuring; x there ends it, and X all" },
	{ "!", "what needs attention most; y says why" },
	{ NULL, NULL },
};

static const struct help_term marks[] = {
	{ "~", "an estimate, scaled up from part of the time" },
	{ ">", "at least this: part of the time was not counted" },
	{ "-", "not known; select the cell to see why" },
	{ "[ ]", "the final total of a task that has exited" },
	{ "+ -", "with a baseline: more, or less, than in that interval" },
	{ ":u", "counted in user mode only" },
	{ NULL, NULL },
};

static struct help_state *state_of(struct view *view)
{
	return (struct help_state *)view;
}

static void close_view(struct view *view)
{
	vector_free_items(&state_of(view)->lines);
}

/* A single character is taken for a key, since nearly every text has it. */
static bool matches(const char *searched, const char *term, const char *help)
{
	if (strlen(searched) != 1)
		return strcasestr(term, searched) || strcasestr(help, searched);
	while (*term && (*term != *searched || (term[1] && term[1] != ' ')))
		term = key_codes_rest(term);
	return *term;
}

/* An empty `term` gives a paragraph of the whole width. */
static void add_entry(struct help_state *state, const char *term, const char *help)
{
	if (!matches(state->searched, term, help))
		return;
	char *text = alloc_format(" %s%-*s %s", *term ? " " : "", *term ? TERM_WIDTH : 0, term, help);

	if (state->heading && state->lines.count)
		vector_push(&state->lines, alloc_string(""));
	if (state->heading)
		vector_push(&state->lines, alloc_string(state->heading));
	state->heading = NULL;
	canvas_wrap(text, COLS - 2, *term ? TERM_WIDTH + 3 : 4, &state->lines);
	free(text);
}

static void add_section(struct help_state *state, const char *heading, const struct help_term *terms)
{
	state->heading = heading;
	for (; terms && terms->term; terms++)
		add_entry(state, terms->term, terms->help);
}

static bool is_main(const struct help_state *state, const struct action *action)
{
	VECTOR_EACH (const struct action, listed, &state->main_actions)
		if (listed == action)
			return true;
	return false;
}

/* Leaves out the keys that the source cannot serve, and those that have been listed. */
static void add_group(struct help_state *state, const struct key_group *group)
{
	add_section(state, group->title, group->terms);
	for (const struct action *action = group->actions; action->run; action++)
		if (keymap_is_supported(&state->view, action) && !is_main(state, action))
			add_entry(state, action->keys, action->help);
}

/* A view's key bar names its keys in the order of their importance. */
static void add_main_keys(struct help_state *state, const struct view *home)
{
	char name[NUMBER_SIZE];

	add_section(state, "Keys to begin with", NULL);
	for (const char *keys = home->type->key_bar; keys && state->main_actions.count < MAIN_KEYS;
	     keys = strchr(keys, ',')) {
		keys += strspn(keys, ", ");
		snprintf(name, sizeof name, "%.*s", (int)strcspn(keys, ","), keys);
		const struct action *action = keymap_find(home, key_codes_parse(name));

		if (action) {
			vector_push(&state->main_actions, (void *)action);
			add_entry(state, action->keys, action->help);
		}
	}
}

static bool has_group(const struct view_type *type, const struct key_group *group)
{
	size_t i = 0;

	while (keymap_group_of(type, i) && keymap_group_of(type, i) != group)
		i++;
	return keymap_group_of(type, i) != NULL;
}

static void add_columns(struct help_state *state)
{
	const struct screen *screen = state->view.screen;
	const struct snapshot *shown = timeline_shown(&screen->timeline);
	bool follows_snapshot = shown && !source_link_can(&screen->link, SOURCE_CAN_COUNT);
	const struct event_list *events =
		follows_snapshot ? plan_editor_shown_events(&screen->editor, shown) : screen->editor.plan->events;
	struct table_columns columns;

	add_section(state, "Columns of the tasks", NULL);
	table_columns_make(
		&columns, &task_columns,
		(struct table_options){ AUDIENCE_SCREEN,
	                                screen->display.table.of_cpus ? CPUS_LISTED : TASKS_PROCESSES | TASKS_THREADS,
	                                MODE_RATE, events, .metrics = &screen->editor.plan->metrics });
	for (size_t i = 0; i < columns.count; i++)
		add_entry(state, columns.items[i].title, columns.items[i].help);
}

static void build_lines(struct help_state *state, const struct view *home)
{
	const struct view_type *type = home->type;
	bool is_search = *state->searched;
	size_t group = 0;

	vector_free_items(&state->lines);
	add_main_keys(state, home);
	if (is_search || has_group(type, &task_keys))
		add_columns(state);
	for (; keymap_group_of(type, group) != &global_keys; group++)
		add_group(state, keymap_group_of(type, group));
	add_section(state, "The header", header_terms);
	add_section(state, "Marks", marks);
	add_group(state, keymap_group_of(type, group++));
	add_entry(state, "mouse", "select; click again to open; click a title to sort");
	for (; keymap_group_of(type, group); group++)
		add_group(state, keymap_group_of(type, group));
	for (size_t i = 0; is_search && keymap_group(i); i++)
		if (!has_group(type, keymap_group(i)))
			add_group(state, keymap_group(i));
	add_section(state, "Other views", NULL);
	if (!is_search)
		add_entry(state, "", "Press ? in a view for its keys. A search with / covers all views.");
	add_section(state, "What is missing here (pfmtop doctor tries everything)", NULL);
	VECTOR_EACH (const char, notice, &home->screen->messages.notices)
		add_entry(state, "", notice);
	vector_free(&state->main_actions);
}

static void move_window(struct view *view, enum motion motion)
{
	int height = view->screen->body.height;

	view->cursor.top =
		cursor_step(view->cursor.top, cursor_last_top(state_of(view)->lines.count, height) + 1, height, motion);
}

static void prepare(struct view *view)
{
	const struct screen *screen = view->screen;
	const struct view *home = screen->views.tabs.items[screen->views.home];
	struct help_state *state = state_of(view);

	if (state->about != home->type || strcmp(state->searched, view->filter) != 0)
		view->cursor.top = 0;
	state->about = home->type;
	stpcpy(state->searched, view->filter);
	build_lines(state, home);
	move_window(view, MOVE_LEFT); /* Moves nothing, but keeps the window inside the text after a resize. */
	view->has_more_below = view->cursor.top + (size_t)screen->body.height < state->lines.count;
}

static void describe(const struct view *view, struct heading *heading)
{
	heading->threads = 0;
	if (*view->filter)
		text_append(heading->path, HEADING_SIZE, "  search: %s", view->filter);
}

static void draw(struct view *view)
{
	const struct screen *screen = view->screen;
	const struct vector *lines = &state_of(view)->lines;

	for (int i = 0; i < screen->body.height && view->cursor.top + (size_t)i < lines->count; i++) {
		const char *text = lines->items[view->cursor.top + (size_t)i];

		canvas_put(&screen->canvas, screen->body.top + i, 1, *text == ' ' ? A_NORMAL : A_BOLD, text);
	}
	if (lines->count == 0)
		canvas_paragraph(&screen->canvas, screen->body, "Nothing matches; Esc clears the search.");
}

static bool go_home(struct view *view)
{
	view_stack_show_position(&view->screen->views, view->screen->views.home);
	return true;
}

static const struct action actions[] = {
	{ "search", "/", NEEDS_NOTHING, "search the help of all views for a word or a key", .run = view_ask_filter },
	{ .run = NULL },
};

static const struct key_group keys = { "In the help", .actions = actions };

const struct view_type help_view = {
	.name = "help",
	.tab = "Help",
	.size = sizeof(struct help_state),
	.keys = { &keys },
	.key_bar = "/, Esc, Tab",
	.close = close_view,
	.describe = describe,
	.prepare = prepare,
	.draw = draw,
	.move = move_window,
	.back = go_home,
};
