/* The catalog's tables, to narrow the search to one. */
#include <string.h>

#include "src/base/alloc.h"
#include "src/base/text.h"
#include "ui/screen/menu.h"

/* The first line stands for all of this machine's. */
static const struct catalog_table *find_match(struct screen *screen, size_t wanted, size_t *count)
{
	static const struct catalog_table any = { .name = "(any)", .description = "all the tables of this machine" };
	const char *filter = state_cursor(screen)->filter;
	const struct catalog_table *found = wanted == 0 && !*filter ? &any : NULL;

	*count = !*filter;
	VECTOR_EACH (const struct catalog_table, table, &resolver_catalog(screen->setup.resolver)->tables)
		if ((strcasestr(table->name, filter) || strcasestr(table->description, filter)) && (*count)++ == wanted)
			found = table;
	return found;
}

static const struct catalog_table *table_at(struct screen *screen, size_t index)
{
	size_t count = 0;

	return find_match(screen, index, &count);
}

static size_t count_tables(struct screen *screen)
{
	size_t count = 0;

	find_match(screen, 0, &count);
	return count;
}

static void table_line(struct screen *screen, size_t index, struct menu_line *line)
{
	const struct catalog_table *table = table_at(screen, index);

	*line = (struct menu_line){ { table->name, table->is_foreign ? "another CPU" : "this machine", NULL,
		                      table->description },
		                    .is_dim = table->is_foreign };
}

static void heading(struct screen *screen, char *left, char *right, size_t size)
{
	menu_describe_search(screen, "PMU", left, size);
	text_append(right, size, "%zu found", count_tables(screen));
}

static void pane(struct screen *screen, struct vector *paragraphs)
{
	const struct catalog_table *table = table_at(screen, state_cursor(screen)->line);

	vector_push(paragraphs, alloc_string(table ? table->description : "Nothing matches; try a shorter word."));
	if (table && table->is_foreign)
		vector_push(paragraphs, alloc_string("Its events can be browsed here, but not counted."));
}

static void choose(struct screen *screen)
{
	const struct cursor *cursor = state_cursor(screen);
	const struct catalog_table *table = table_at(screen, cursor->line);

	if (!table)
		return;
	event_browser_set_scope(
		&screen->browser,
		(struct catalog_scope){ .table = cursor->line || *cursor->filter ? table->name : NULL });
	screen->cursors[VIEW_EVENTS].line = 0;
	state_show(screen, VIEW_EVENTS);
}

static const struct menu menu = {
	{ "PMU", "OF", NULL, "DESCRIPTION" }, { 22, 12, 0 }, count_tables, table_line, heading, pane,
};

const struct view pmus_view = {
	menu_prepare, menu_draw, menu_move, menu_click, &menu, menu_type, choose, .work = NULL
};
