#include "src/model/event.h"

#include <stdlib.h>
#include <string.h>

#include "src/base/alloc.h"
#include "src/base/text.h"

struct event_list *event_list_create(void)
{
	struct event_list *list = alloc_zeroed(1, sizeof *list);

	atomic_init(&list->references, 1);
	return list;
}

struct event_list *event_list_retain(struct event_list *list)
{
	atomic_fetch_add(&list->references, 1);
	return list;
}

void event_list_release(struct event_list *list)
{
	if (list && atomic_fetch_sub(&list->references, 1) == 1)
		free(list);
}

struct event_list *event_list_filter(const struct event_list *list, bool (*is_wanted)(const struct event *))
{
	struct event_list *wanted = event_list_create();

	for (size_t i = 0; i < list->count; i++)
		if (is_wanted(&list->events[i]))
			wanted->events[wanted->count++] = list->events[i];
	return wanted;
}

size_t event_list_originals(const struct event_list *list)
{
	size_t count = list->count;

	while (count > 0 && list->events[count - 1].copy_of)
		count--;
	return count;
}

int event_list_find(const struct event_list *list, unsigned id)
{
	for (size_t i = 0; i < list->count; i++)
		if (list->events[i].id == id)
			return (int)i;
	return -1;
}

int event_list_find_copy(const struct event_list *list, unsigned id)
{
	for (size_t i = 0; i < list->count; i++)
		if (list->events[i].copy_of == id)
			return (int)i;
	return -1;
}

unsigned event_list_figures(const struct event_list *list, enum figure_kind kind)
{
	unsigned figures = 0;

	for (size_t i = 0; i < list->count; i++)
		if (list->events[i].figure != FIGURE_NONE && figure_types[list->events[i].figure].kind == kind)
			figures |= FIGURE_BIT(list->events[i].figure);
	return figures;
}

bool event_list_equals(const struct event_list *a, const struct event_list *b)
{
	bool equal = a->count == b->count;

	for (size_t i = 0; equal && i < a->count; i++)
		equal = a->events[i].id == b->events[i].id && a->events[i].group == b->events[i].group &&
		        a->events[i].role == b->events[i].role && a->events[i].is_default == b->events[i].is_default &&
		        strcmp(a->events[i].title, b->events[i].title) == 0;
	return equal;
}

static bool is_partner(const struct event_list *list, unsigned id, unsigned other_id)
{
	int position = event_list_find(list, id);
	int other = event_list_find(list, other_id);

	return other >= 0 && list->events[other].group && list->events[other].group == list->events[position].group;
}

bool event_list_keeps(const struct event_list *from, const struct event_list *to, unsigned id)
{
	const struct event_list *lists[] = { from, to };
	int positions[] = { event_list_find(from, id), event_list_find(to, id) };

	if (positions[0] < 0 || positions[1] < 0)
		return false;
	for (size_t side = 0; side < 2; side++) {
		const struct event_list *list = lists[side];

		for (size_t i = 0; list->events[positions[side]].group && i < list->count; i++)
			if (is_partner(from, id, list->events[i].id) != is_partner(to, id, list->events[i].id))
				return false;
	}
	return true;
}

bool event_is_narrowed(const struct event *event)
{
	return event->scope == SCOPE_USER && event->asked_scope != SCOPE_USER;
}

bool event_names_its_cores(const struct event *event)
{
	return event->misses_some_cores &&
	       (strstr(event->name, "::") || (strchr(event->name, '/') && !text_after(event->name, "cpu/")));
}

struct event_code event_code_with_modifiers(struct event_code code, struct event_code modifiers)
{
	modifiers.type = code.type;
	modifiers.config = code.config;
	modifiers.config1 = code.config1;
	modifiers.config2 = code.config2;
	return modifiers;
}

const char *event_scope_name(enum event_scope scope)
{
	if (scope == SCOPE_BOTH)
		return "user+kernel";
	return scope == SCOPE_USER ? "user" : "kernel";
}

bool event_list_needs_sessions(const struct event_list *events)
{
	for (size_t i = 0; i < events->count; i++)
		if (events->events[i].figure == FIGURE_NONE)
			return true;
	return false;
}
