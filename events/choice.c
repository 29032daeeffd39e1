#include "events/choice.h"

#include <stdlib.h>

#include "src/base/alloc.h"
#include "src/base/text.h"

void choice_copy(struct choice *copy, const struct choice *original)
{
	*copy = (struct choice){ .set = original->set, .set_need = original->set_need };
	VECTOR_EACH (const char, name, &original->dropped)
		vector_push(&copy->dropped, alloc_string(name));
	VECTOR_EACH (const struct item, event, &original->own.events)
		item_add_copy(&copy->own.events, event);
	VECTOR_EACH (const struct item, metric, &original->own.metrics)
		item_add_copy(&copy->own.metrics, metric);
}

void choice_free(struct choice *choice)
{
	vector_free_items(&choice->dropped);
	set_free(&choice->own);
}

bool choice_add_events(struct choice *choice, const char *list, struct error *err)
{
	return item_add_events(&choice->own.events, list, &(struct item_origin){ .need = ITEM_REQUIRED }, err);
}

bool choice_add_metric(struct choice *choice, const char *definition, const char *place, struct error *err)
{
	struct item_origin origin = { .need = ITEM_REQUIRED };

	text_copy_clean(origin.place, sizeof origin.place, place);
	return item_add_metric(&choice->own.metrics, definition, &origin, err) || item_blame(&origin, err);
}

void choice_use_set(struct choice *choice, const struct set *set)
{
	choice->set = set;
	choice->set_need = ITEM_REQUIRED;
	vector_free_items(&choice->dropped);
}

void choice_drop(struct choice *choice, const char *name)
{
	const struct set *set = choice->set;
	bool was_own = item_remove(&choice->own.events, name) || item_remove(&choice->own.metrics, name);
	bool is_in_set = set && (item_find(&set->events, name) || item_find(&set->metrics, name));

	if ((is_in_set || !was_own) && !text_is_listed(&choice->dropped, name))
		vector_push(&choice->dropped, alloc_string(name));
}
