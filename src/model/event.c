#include "src/model/event.h"

#include <stdlib.h>
#include <string.h>

#include "src/base/alloc.h"

struct event_list *event_list_copy(const struct event_list *original)
{
	struct event_list *list = alloc_zeroed(1, sizeof *list);

	atomic_init(&list->references, 1);
	if (original) {
		list->count = original->count;
		memcpy(list->events, original->events, original->count * sizeof list->events[0]);
	}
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

int event_list_find(const struct event_list *list, unsigned id)
{
	for (size_t i = 0; i < list->count; i++)
		if (list->events[i].id == id)
			return (int)i;
	return -1;
}

void event_list_remove(struct event_list *list, size_t position)
{
	list->count--;
	memmove(&list->events[position], &list->events[position + 1],
	        (list->count - position) * sizeof list->events[0]);
}

const char *event_scope_name(enum event_scope scope)
{
	if (scope == SCOPE_BOTH)
		return "user+kernel";
	return scope == SCOPE_USER ? "user" : "kernel";
}
