/* The named sets of events and metrics, to switch to another. */
#include "src/base/text.h"
#include "ui/screen/view_common/menu.h"

/* The sets whose name begins with the filter come first. */
static void find_matches(struct view *view, struct vector *matches)
{
	for (int by_name = 1; by_name >= 0; by_name--)
		VECTOR_EACH (struct set, set, view->screen->setup->sets)
			if (set_matches(set, view->filter) && (text_after(set->name, view->filter) != NULL) == by_name)
				vector_push(matches, set);
}

/* At first the next set that works is selected, so that s and Enter go round the sets. */
static void prepare(struct view *view)
{
	struct plan_editor *editor = &view->screen->editor;
	const struct vector *sets = view->screen->setup->sets;
	size_t next = 0;

	VECTOR_EACH (const struct set, set, sets)
		next = set == editor->plan->choice.set ? set_index + 1 : next;
	for (size_t i = 0; !view->cursor.is_pinned && !*view->filter && i < sets->count; i++) {
		view->cursor.line = (next + i) % sets->count;
		view->cursor.is_pinned = !plan_editor_set_refusal(editor, sets->items[view->cursor.line]);
	}
	menu_prepare(view);
}

static void set_line(struct view *view, size_t index, struct menu_line *line)
{
	const struct set *set = menu_match(view, index);
	bool works = !plan_editor_set_refusal(&view->screen->editor, set);
	const char *here = set == view->screen->editor.plan->choice.set ? "in use" : works ? "yes" : "no";

	*line = (struct menu_line){ { set->name, here, NULL, set->description }, .is_dim = !works };
}

static void caption(struct view *view, char *left, char *right, size_t size)
{
	text_append(left, size, "switch to the set: %s_", view->filter);
	text_append(right, size, "the columns that you added stay");
}

static void pane(struct view *view, struct vector *paragraphs)
{
	const struct set *set = menu_match(view, view->cursor.line);
	const char *refusal =
		set ? plan_editor_set_refusal(&view->screen->editor, set) : "Nothing matches; try a shorter word.";

	if (refusal)
		vector_push(paragraphs, alloc_string(refusal));
	if (set)
		set_describe(set, paragraphs);
}

static void choose(struct view *view, int key)
{
	const struct set *set = menu_match(view, view->cursor.line);

	if (set && plan_editor_use_set(&view->screen->editor, set))
		tasks_show_column(view->screen, "");
}

static const struct action actions[] = {
	{ "choose", "Enter", SOURCE_CAN_COUNT, "switch to the set", .run = choose },
	{ .run = NULL },
};

static const struct key_group keys = { "In the list of sets", "events", .actions = actions };

static const struct menu menu = {
	{ "SET", "HERE", NULL, "DESCRIPTION" }, { 12, 6, 0 }, menu_count_matches, set_line, caption, pane, find_matches
};

const struct view_type sets_view = {
	.name = "sets",
	.size = sizeof(struct view),
	MENU_OPERATIONS(menu),
	.keys = { &keys },
	.key_bar = "Enter, Esc",
	.prepare = prepare,
	.click = menu_click,
	.take_text = menu_take_text,
};
