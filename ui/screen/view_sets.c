/* The sets of events and metrics, to switch to another. */
#include <string.h>

#include "src/base/alloc.h"
#include "src/base/text.h"
#include "ui/screen/changes.h"
#include "ui/screen/menu.h"

/* Why nothing in the set can be counted, or NULL. Each is tried once. */
static const char *refusal_of(struct screen *screen, const struct set *wanted)
{
	VECTOR_EACH (const struct set, set, screen->setup.sets) {
		struct error why;

		if (set_index == screen->set_refusals.count)
			vector_push(&screen->set_refusals,
			            plan_try_set(screen->setup.resolver, set, &why) ? NULL : alloc_string(why.message));
		if (set == wanted)
			return screen->set_refusals.items[set_index];
	}
	return NULL;
}

/* Those whose name begins with the filter come first. The caller frees the vector. */
static struct vector list_matches(struct screen *screen)
{
	const char *filter = state_cursor(screen)->filter;
	struct vector matches = { 0 };

	for (int by_name = 1; by_name >= 0; by_name--)
		VECTOR_EACH (struct set, set, screen->setup.sets)
			if (set_matches(set, filter) && (text_after(set->name, filter) != NULL) == by_name)
				vector_push(&matches, set);
	return matches;
}

static size_t count_sets(struct screen *screen)
{
	struct vector matches = list_matches(screen);
	size_t count = matches.count;

	vector_free(&matches);
	return count;
}

static const struct set *set_at(struct screen *screen, size_t index)
{
	struct vector matches = list_matches(screen);
	const struct set *set = index < matches.count ? matches.items[index] : NULL;

	vector_free(&matches);
	return set;
}

/* At first the next set that works is selected, so that s and Enter go round them. */
static void prepare(struct screen *screen)
{
	const struct vector *sets = screen->setup.sets;
	struct cursor *cursor = state_cursor(screen);
	size_t next = 0;

	VECTOR_EACH (const struct set, set, sets)
		next = set == screen->setup.plan->choice.set ? set_index + 1 : next;
	for (size_t i = 0; !cursor->pinned && !*cursor->filter && i < sets->count; i++) {
		cursor->line = (next + i) % sets->count;
		cursor->pinned = !refusal_of(screen, sets->items[cursor->line]);
	}
	cursor->pinned = true;
	menu_prepare(screen);
}

static void set_line(struct screen *screen, size_t index, struct menu_line *line)
{
	const struct set *set = set_at(screen, index);
	bool works = !refusal_of(screen, set);
	const char *here = set == screen->setup.plan->choice.set ? "in use" : works ? "yes" : "no";

	*line = (struct menu_line){ { set->name, here, NULL, set->description }, .is_dim = !works };
}

static void heading(struct screen *screen, char *left, char *right, size_t size)
{
	menu_describe_search(screen, "switch to the set", left, size);
	text_append(right, size, "the columns that you added stay");
}

static void pane(struct screen *screen, struct vector *paragraphs)
{
	const struct set *set = set_at(screen, state_cursor(screen)->line);

	if (!set) {
		vector_push(paragraphs, alloc_string("Nothing matches; try a shorter word."));
		return;
	}
	if (refusal_of(screen, set))
		vector_push(paragraphs, alloc_string(refusal_of(screen, set)));
	set_describe(set, paragraphs);
}

static void choose(struct screen *screen)
{
	const struct set *set = set_at(screen, state_cursor(screen)->line);

	if (set && changes_use_set(screen, set))
		state_show(screen, screen->task_view);
}

static const struct menu menu = {
	{ "SET", "HERE", NULL, "DESCRIPTION" }, { 12, 6, 0 }, count_sets, set_line, heading, pane,
};

const struct view sets_view = { prepare, menu_draw, menu_move, menu_click, &menu, menu_type, choose, .work = NULL };
