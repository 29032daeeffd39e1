#include "ui/screen/keymap.h"

#include <string.h>

#include "ui/screen/strip_lines.h"
#include "ui/screen/terminal/key_codes.h"
#include "ui/screen/views/views.h"

const struct key_group *keymap_group_of(const struct view_type *type, size_t index)
{
	for (size_t i = 0; i < VIEW_KEY_GROUPS; i++)
		if (type->keys[i] && index-- == 0)
			return type->keys[i];
	if (index == 0)
		return &global_keys;
	return type->menu ? NULL : index == 1 ? &common_keys : index == 2 ? &strip_keys : NULL;
}

const struct key_group *keymap_group(size_t index)
{
	const struct key_group *groups[3 + VIEW_KEY_GROUPS * COUNT_OF(view_types)] = { &global_keys, &common_keys,
		                                                                       &strip_keys };
	size_t count = 3;

	for (const struct view_type *const *type = view_types; *type; type++) {
		for (size_t i = 0; i < VIEW_KEY_GROUPS && (*type)->keys[i]; i++) {
			size_t place = 0;

			while (place < count && groups[place] != (*type)->keys[i])
				place++;
			groups[place] = (*type)->keys[i];
			count += place == count;
		}
	}
	return index < count ? groups[index] : NULL;
}

static bool source_suffices(const struct view *view, unsigned needs)
{
	return source_link_can(&view->screen->link, needs & ~(unsigned)NEEDS_PRESENT);
}

static bool are_met(const struct view *view, unsigned needs)
{
	return source_suffices(view, needs) && !((needs & NEEDS_PRESENT) && timeline_is_past(&view->screen->timeline));
}

bool keymap_is_supported(const struct view *view, const struct action *action)
{
	return source_suffices(view, action->needs);
}

bool keymap_require(const struct view *view, unsigned needs)
{
	if (are_met(view, needs))
		return true;
	if (source_suffices(view, needs))
		messages_say(&view->screen->messages,
		             "this is the past, and that key acts on the present; %sSpace returns there",
		             view->type->menu ? "Esc and then " : "");
	else if (!(needs & SOURCE_CAN_SEEK)) /* The keys that play a recording mean nothing in a live run. */
		messages_say(&view->screen->messages,
		             "a recording has only what was measured then; that key works in a live run");
	return false;
}

static bool binds(const struct action *action, const struct view *view, int key)
{
	/* The key bar asks this of every action for each of its keys, and most are plain characters. */
	if (key > ' ' && key <= '~' && !strchr(action->keys, key))
		return false;
	for (const char *name = action->keys; *name; name = key_codes_rest(name))
		if (key_codes_parse(name) == key)
			return !action->applies || action->applies(view);
	return false;
}

/* A key can have one action for live runs and one for replays. Prefers the one that the source supports. */
static const struct action *bound_action(const struct view *view, int key)
{
	const struct action *found = NULL;

	for (size_t i = 0; keymap_group_of(view->type, i); i++)
		for (const struct action *action = keymap_group_of(view->type, i)->actions; action->run; action++)
			if (binds(action, view, key) && (!found || !keymap_is_supported(view, found)))
				found = action;
	return found;
}

const struct action *keymap_find(const struct view *view, int key)
{
	const struct action *action = bound_action(view, key);

	return action && are_met(view, action->needs) ? action : NULL;
}

void keymap_dispatch(struct view *view, int key)
{
	const struct action *action = bound_action(view, key);

	if (action && keymap_require(view, action->needs))
		action->run(view, key);
}
