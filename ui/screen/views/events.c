/* The catalog of events, searched as the user types. The chosen event is added as a column, or sampled. */
#include <stdlib.h>
#include <string.h>

#include "events/plan/sample_plan.h"
#include "src/base/text.h"
#include "ui/screen/state/event_browser.h"
#include "ui/screen/view_common/menu.h"

struct events_state {
	struct view view;
	struct event_browser browser;
};

struct event_browser *events_browser(struct view *view)
{
	return &((struct events_state *)view_stack_root(view))->browser;
}

static bool can_count(const struct screen *screen)
{
	return source_link_can(&screen->link, SOURCE_CAN_COUNT);
}

static void open_view(struct view *view)
{
	events_browser(view)->resolver = view->screen->setup->resolver;
	event_browser_set_scope(events_browser(view), view->screen->setup->scope);
}

static void close_view(struct view *view)
{
	event_browser_free(events_browser(view));
}

void events_open(struct view *view, int key)
{
	struct screen *screen = view->screen;
	const struct view_type *from = view_stack_root(view)->type;

	if (from == &profile_view)
		screen->selected_task = sampling_control_settings(&screen->sampling)->focus;
	view = view_stack_reopen_tab(&screen->views, &events_view);
	view->opener = from;
	event_browser_set_scope(events_browser(view), (struct catalog_scope){ 0 });
}

/* Also takes a view that was opened from the catalog. */
static struct catalog_row *selected_row(struct view *view)
{
	const struct vector *rows = &events_browser(view)->rows;
	size_t line = view_stack_root(view)->cursor.line;

	return line < rows->count ? rows->items[line] : NULL;
}

static void prepare(struct view *view)
{
	event_browser_search(events_browser(view), view->filter);
	menu_prepare(view);
	if (selected_row(view))
		event_browser_configure(events_browser(view), selected_row(view));
}

static size_t count_events(struct view *view)
{
	return events_browser(view)->rows.count;
}

static void event_line(struct view *view, size_t index, struct menu_line *line)
{
	const struct catalog_row *row = events_browser(view)->rows.items[index];
	const char *here = !row->was_tried ? "" : row->refusal ? "no" : "yes";

	*line = (struct menu_line){ { row->short_name, row->table->name, here, row->description },
		                    .is_dim = row->refusal };
}

static void caption(struct view *view, char *left, char *right, size_t size)
{
	const struct event_browser *browser = events_browser(view);
	const char *where = browser->scope.table ? browser->scope.table : browser->scope.with_foreign ? "all CPUs" : "";

	text_append(left, size, "search%s%s: %s_", *where ? " " : "", where, view->filter);
	if (browser->is_loading)
		text_append(right, size, "reading other CPUs' tables...");
	else if (browser->awaits_perf)
		text_append(right, size, "asking perf...");
	else
		text_append(right, size, "%zu found in %zu events", browser->rows.count, browser->events_searched);
}

static void describe_options(const struct event_browser *browser, struct vector *paragraphs)
{
	char modifiers[256] = "";
	size_t umasks = 0;

	for (const struct event_option *option = browser->options; option < browser->options + browser->option_count;
	     option++) {
		umasks += option->kind == EVENT_OPTION_UMASK;
		if (option->kind != EVENT_OPTION_UMASK)
			text_append(modifiers, sizeof modifiers, " %s%s", option->name,
			            option->kind == EVENT_OPTION_NUMBER ? "=N" : "");
	}
	if (umasks)
		vector_push(paragraphs,
		            alloc_format("unit masks: %zu   modifiers:%s", umasks, *modifiers ? modifiers : " none"));
	else if (*modifiers)
		vector_push(paragraphs, alloc_format("modifiers:%s", modifiers));
}

static void pane(struct view *view, struct vector *paragraphs)
{
	struct event_browser *browser = events_browser(view);
	const struct catalog_row *row = selected_row(view);
	const char *load_error = catalog_load_error(resolver_catalog(browser->resolver), browser->scope);

	if (!row) {
		vector_push(paragraphs,
		            alloc_string("Nothing matches; try fewer or shorter words. Enter suggests names."));
	} else {
		event_browser_describe(browser, paragraphs);
		vector_push(paragraphs, alloc_format("%s%s%s", row->description, row->alias ? "; also called " : "",
		                                     row->alias ? row->alias : ""));
		describe_options(browser, paragraphs);
	}
	if (load_error)
		vector_push(paragraphs, alloc_string(load_error));
}

/* Trial opens take time, so only the events in sight get them, and only while no key is waiting. */
static bool try_events_in_sight(struct view *view)
{
	struct event_browser *browser = events_browser(view);
	bool has_tried = false;

	for (size_t i = view->cursor.top; i < browser->rows.count && i < view->cursor.top + menu_height(view); i++) {
		struct catalog_row *row = browser->rows.items[i];

		has_tried |= !row->was_tried;
		resolver_try_row(browser->resolver, row);
	}
	return has_tried || event_browser_load_some(browser);
}

/* The selected event with its chosen options; if nothing matches, the text of the search. */
static void chosen_name(struct view *view, char name[EVENT_BROWSER_NAME_SIZE])
{
	if (selected_row(view))
		event_browser_compose(events_browser(view), name);
	else
		stpcpy(name, view_stack_root(view)->filter);
}

static bool is_for_profile(const struct view *view)
{
	return (view->below ? view->below : view)->opener == &profile_view;
}

static bool is_for_columns(const struct view *view)
{
	return !is_for_profile(view);
}

static void add_chosen(struct view *view, int key)
{
	const struct catalog_row *row = selected_row(view);
	char name[EVENT_BROWSER_NAME_SIZE];
	char column[COLUMN_TITLE_SIZE];

	chosen_name(view, name);
	/* The column is named without the event's PMU, which would only make it wide. */
	char *list = row && row->short_name != row->name
	                     ? alloc_format("%s as %s", name, name + (row->short_name - row->name))
	                     : alloc_string(name);

	if (plan_editor_add_events(&view->screen->editor, list, column))
		tasks_show_column(view->screen, column);
	free(list);
}

static void sample_chosen(struct view *view, int key)
{
	struct screen *screen = view->screen;
	struct sampling sampling = sampling_control_plain_settings(&screen->sampling, &screen->selected_task);
	char name[EVENT_BROWSER_NAME_SIZE];
	struct event event;

	chosen_name(view, name);
	sampling.with_data =
		screen->sampling.asked.sampling.with_data && is_for_profile(view) &&
		resolver_resolve(screen->setup->resolver, name, RESOLVE_SAMPLED, &event, &(struct error){ 0 }) &&
		sample_plan_has_addresses(&event);
	sampling.is_explicit = true;
	if (is_for_profile(view))
		sampling_control_keep_calls(&screen->sampling, &sampling);
	if (sampling_control_start(&screen->sampling, sampling, name))
		view_stack_reopen_tab(&screen->views, &profile_view);
}

static void open_options(struct view *view, int key)
{
	const struct catalog_row *row = selected_row(view);

	if (row && events_browser(view)->option_count > 0)
		view_stack_push(&view->screen->views, &event_options_view);
	else if (!row || row == events_browser(view)->typed)
		messages_say(&view->screen->messages,
		             "only an event from the list has options to tick; search for one by a word");
	else
		messages_say(&view->screen->messages,
		             "this event takes no unit mask or modifier; Enter adds it as it is");
}

static void toggle_other_cpus(struct view *view, int key)
{
	struct event_browser *browser = events_browser(view);

	event_browser_set_scope(browser, (struct catalog_scope){ .with_foreign = !browser->scope.with_foreign });
	view->cursor.line = 0;
}

static void open_pmus(struct view *view, int key)
{
	view_stack_push(&view->screen->views, &pmus_view);
}

static const struct action choice_actions[] = {
	{ "add", "Enter", SOURCE_CAN_COUNT, "add the event as a column", .run = add_chosen, .applies = is_for_columns },
	{ "sample", "Enter", NEEDS_SAMPLING, "if you came from a profile: sample on the event", .run = sample_chosen,
	  .applies = is_for_profile },
	{ "sample", "F2", NEEDS_SAMPLING, "sample on the event", .run = sample_chosen },
	{ .run = NULL },
};

static const struct action search_actions[] = {
	{ "masks", "Right", SOURCE_CAN_COUNT, "tick unit masks and modifiers", .run = open_options },
	{ "all CPUs", "F3", SOURCE_CAN_COUNT, "search other CPUs' tables too", .run = toggle_other_cpus },
	{ "PMU", "F4", SOURCE_CAN_COUNT, "search only one PMU", .run = open_pmus },
	{ .run = NULL },
};

const struct key_group event_choice_keys = { "On an event of the catalog", "events", .actions = choice_actions };
static const struct key_group search_keys = { "While searching the catalog", "events", .actions = search_actions };

static const struct menu menu = {
	{ "EVENT", "SOURCE", "HERE", "DESCRIPTION" }, { 34, 11, 4 }, count_events, event_line, caption, pane, NULL
};

const struct view_type events_view = {
	.name = "events",
	.tab = "Events",
	.size = sizeof(struct events_state),
	MENU_OPERATIONS(menu),
	.keys = { &event_choice_keys, &search_keys },
	.key_bar = "Enter, Esc, F2, Right, F3, F4",
	.is_available = can_count,
	.open = open_view,
	.close = close_view,
	.prepare = prepare,
	.click = menu_click,
	.take_text = menu_take_text,
	.work = try_events_in_sight,
};
