#include "events/choice.h"

#include <stdlib.h>

#include "src/base/alloc.h"
#include "src/base/text.h"

void choice_copy(struct choice *copy, const struct choice *original)
{
	*copy = (struct choice){ .set = original->set, .set_need = original->set_need };
	VECTOR_EACH (const char, name, &original->dropped)
		vector_push(&copy->dropped, alloc_string(name));
	choice_add_own(copy, original);
}

void choice_add_own(struct choice *choice, const struct choice *other)
{
	unsigned last_group = item_last_group(&choice->own.events);

	VECTOR_EACH (const struct item, event, &other->own.events) {
		struct item copy = *event;

		copy.group += copy.group ? last_group : 0;
		item_add_copy(&choice->own.events, &copy);
	}
	VECTOR_EACH (const struct item, metric, &other->own.metrics)
		item_add_copy(&choice->own.metrics, metric);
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
	bool was_own = item_remove(&choice->own.events, name) || item_remove(&choice->own.metrics, name);

	if ((set_names(choice->set, name) || !was_own) && !text_is_listed(&choice->dropped, name))
		vector_push(&choice->dropped, alloc_string(name));
}
