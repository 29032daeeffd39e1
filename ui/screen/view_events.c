/* The catalog: events by a search as the user types. */
#include <stdlib.h>

#include "src/base/alloc.h"
#include "src/base/text.h"
#include "ui/screen/changes.h"
#include "ui/screen/menu.h"
#include "ui/screen/requests.h"

static struct catalog_row *selected_row(struct screen *screen)
{
	size_t line = screen->cursors[VIEW_EVENTS].line;

	return line < screen->browser.rows.count ? screen->browser.rows.items[line] : NULL;
}

static void prepare_events(struct screen *screen)
{
	event_browser_search(&screen->browser, state_cursor(screen)->filter);
	menu_prepare(screen);
	if (selected_row(screen))
		event_browser_configure(&screen->browser, selected_row(screen));
}

static size_t count_events(struct screen *screen)
{
	return screen->browser.rows.count;
}

static void event_line(struct screen *screen, size_t index, struct menu_line *line)
{
	const struct catalog_row *row = screen->browser.rows.items[index];
	const char *here = !row->was_tried ? "" : row->refusal ? "no" : "yes";

	*line = (struct menu_line){ { row->short_name, row->table->name, here, row->description },
		                    .is_dim = row->refusal };
}

static void events_heading(struct screen *screen, char *left, char *right, size_t size)
{
	const struct event_browser *browser = &screen->browser;
	const char *where = browser->scope.table ? browser->scope.table : browser->scope.with_foreign ? "all CPUs" : "";
	char what[PMU_NAME_SIZE + 8] = "";

	text_append(what, sizeof what, "search%s%s", *where ? " " : "", where);
	menu_describe_search(screen, what, left, size);
	if (browser->is_loading)
		text_append(right, size, "reading other CPUs' tables...");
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

static void events_pane(struct screen *screen, struct vector *paragraphs)
{
	const struct event_browser *browser = &screen->browser;
	const struct catalog_row *row = selected_row(screen);
	const char *gap = catalog_load_error(resolver_catalog(browser->resolver), browser->scope);

	if (!row) {
		vector_push(paragraphs,
		            alloc_string("Nothing matches; try fewer or shorter words. Enter suggests names."));
	} else {
		event_browser_describe(&screen->browser, paragraphs);
		vector_push(paragraphs, alloc_format("%s%s%s", row->description, row->alias ? "; also called " : "",
		                                     row->alias ? row->alias : ""));
		describe_options(browser, paragraphs);
	}
	if (gap)
		vector_push(paragraphs, alloc_string(gap));
}

static void add_selected(struct screen *screen)
{
	char *search = screen->cursors[VIEW_EVENTS].filter;
	const struct catalog_row *row = selected_row(screen);
	char name[EVENT_BROWSER_NAME_SIZE];

	if (row)
		event_browser_compose(&screen->browser, name);
	/* The table's name would only make the column wide. */
	char *list = row && row->short_name != row->name
	                     ? alloc_format("%s as %s", name, name + (row->short_name - row->name))
	                     : alloc_string(row ? name : search);

	if (changes_add_events(screen, list))
		state_show(screen, screen->task_view);
	free(list);
}

void view_events_sample(struct screen *screen, int key)
{
	char name[EVENT_BROWSER_NAME_SIZE];

	if (selected_row(screen))
		event_browser_compose(&screen->browser, name);
	requests_sample_event(screen, selected_row(screen) ? name : screen->cursors[VIEW_EVENTS].filter);
}

static void move_among_events(struct screen *screen, enum motion motion)
{
	if (motion != MOVE_RIGHT) {
		menu_move(screen, motion);
	} else if (selected_row(screen) && screen->browser.option_count > 0) {
		screen->cursors[VIEW_OPTIONS] = (struct cursor){ 0 };
		state_show(screen, VIEW_OPTIONS);
	} else {
		state_say(screen, "%s",
		          !selected_row(screen) || selected_row(screen) == screen->browser.typed
		                  ? "only an event from the list has options to tick; search for one by a word"
		                  : "this event takes no unit mask or modifier; Enter adds it as it is");
	}
}

/* Trials take time, so only the lines in sight get them, and only while no key is waiting. */
static bool work_on_events(struct screen *screen)
{
	const struct cursor *cursor = state_cursor(screen);
	bool tried = false;

	for (size_t i = cursor->top; i < count_events(screen) && i < cursor->top + menu_height(screen); i++) {
		struct catalog_row *row = screen->browser.rows.items[i];

		tried |= !row->was_tried;
		resolver_try_row(screen->browser.resolver, row);
	}
	return tried || event_browser_load_some(&screen->browser);
}

static const struct menu events_menu = {
	{ "EVENT", "SOURCE", "HERE", "DESCRIPTION" },
	{ 34, 10, 4 },
	count_events,
	event_line,
	events_heading,
	events_pane,
};

const struct view events_view = { prepare_events, menu_draw, move_among_events, menu_click,
	                          &events_menu,   menu_type, add_selected,      .work = work_on_events };
