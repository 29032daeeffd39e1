/* The PMUs and other tables of the catalog, to narrow the search for events to one of them. */
#include <string.h>

#include "src/base/text.h"
#include "ui/screen/state/event_browser.h"
#include "ui/screen/view_common/menu.h"

static const struct catalog_table any_table = { .name = "(any)", .description = "all the tables of this machine" };

static void find_matches(struct view *view, struct vector *matches)
{
	if (!*view->filter)
		vector_push(matches, (void *)&any_table);
	VECTOR_EACH (struct catalog_table, table, &resolver_catalog(view->screen->setup->resolver)->tables)
		if (strcasestr(table->name, view->filter) || strcasestr(table->description, view->filter))
			vector_push(matches, table);
}

static void table_line(struct view *view, size_t index, struct menu_line *line)
{
	const struct catalog_table *table = menu_match(view, index);

	*line = (struct menu_line){ { table->name, table->is_foreign ? "another CPU" : "this machine", NULL,
		                      table->description },
		                    .is_dim = table->is_foreign };
}

static void caption(struct view *view, char *left, char *right, size_t size)
{
	text_append(left, size, "PMU: %s_", view->filter);
	text_append(right, size, "%zu found", menu_count_matches(view));
}

static void pane(struct view *view, struct vector *paragraphs)
{
	const struct catalog_table *table = menu_match(view, view->cursor.line);

	vector_push(paragraphs, alloc_string(table ? table->description : "Nothing matches; try a shorter word."));
	if (table && table->is_foreign)
		vector_push(paragraphs, alloc_string("Its events can be browsed here, but not counted."));
}

static void choose(struct view *view, int key)
{
	const struct catalog_table *table = menu_match(view, view->cursor.line);

	if (!table)
		return;
	event_browser_set_scope(events_browser(view),
	                        (struct catalog_scope){ .table = table == &any_table ? NULL : table->name });
	view->below->cursor.line = 0;
	view_stack_pop(&view->screen->views);
}

static const struct action actions[] = {
	{ "choose", "Enter", SOURCE_CAN_COUNT, "search only this PMU's events", .run = choose },
	{ .run = NULL },
};

static const struct key_group keys = { "In the list of PMUs", "events", .actions = actions };

static const struct menu menu = {
	{ "PMU", "OF", NULL, "DESCRIPTION" }, { 22, 12, 0 }, menu_count_matches, table_line, caption, pane, find_matches
};

const struct view_type pmus_view = {
	.name = "pmus",
	.size = sizeof(struct view),
	MENU_OPERATIONS(menu),
	.keys = { &keys },
	.key_bar = "Enter, Esc",
	.prepare = menu_prepare,
	.click = menu_click,
	.take_text = menu_take_text,
};
