#include "events/sets/choice.h"

#include <stdlib.h>

#include "events/sets/metric_expansion.h"
#include "src/base/alloc.h"
#include "src/base/text.h"

void choice_copy(struct choice *copy, const struct choice *original)
{
	*copy = (struct choice){ .set = original->set,
		                 .set_need = original->set_need,
		                 .adds_topdown = original->adds_topdown };
	VECTOR_EACH (const char, name, &original->dropped)
		vector_push(&copy->dropped, alloc_string(name));
	choice_add_own(copy, original);
}

void choice_add_own(struct choice *choice, const struct choice *other)
{
	unsigned last_group = spec_last_group(&choice->own.events);

	VECTOR_EACH (const struct spec, event, &other->own.events) {
		struct spec copy = *event;

		copy.group += copy.group ? last_group : 0;
		spec_add_copy(&choice->own.events, &copy);
	}
	VECTOR_EACH (const struct spec, metric, &other->own.metrics)
		spec_add_copy(&choice->own.metrics, metric);
}

void choice_free(struct choice *choice)
{
	vector_free_items(&choice->dropped);
	set_free(&choice->own);
}

bool choice_add_events(struct choice *choice, const char *list, struct error *err)
{
	return spec_add_events(&choice->own.events, list, &(struct spec_origin){ .need = SPEC_REQUIRED }, err);
}

bool choice_add_metric(struct choice *choice, const char *definition, const char *place, struct error *err)
{
	struct spec_origin origin = { .need = SPEC_REQUIRED };

	text_copy_clean(origin.place, sizeof origin.place, place);
	return spec_add_metric(&choice->own.metrics, definition, &origin, err) || spec_prefix_error(&origin, err);
}

void choice_use_set(struct choice *choice, const struct set *set)
{
	const struct vector *leaving =
		choice->set && choice->set != set ? &choice->set->metrics : &(struct vector){ 0 };

	/* A metric that is written out can bring in another. */
	for (size_t depth = 0; depth < leaving->count && depth < METRIC_LIMIT; depth++)
		VECTOR_EACH (const struct spec, metric, leaving)
			if (!spec_find(&choice->own.metrics, metric->name))
				metric_expansion_inline(choice, metric);
	choice->set = set;
	choice->set_need = SPEC_REQUIRED;
	choice->adds_topdown = false;
	vector_free_items(&choice->dropped);
}

void choice_drop(struct choice *choice, const char *name)
{
	if (spec_find(&choice->own.metrics, name))
		metric_expansion_inline(choice, spec_find(&choice->own.metrics, name));
	bool was_own = spec_remove(&choice->own.events, name) || spec_remove(&choice->own.metrics, name);

	if ((set_contains(choice->set, name) || !was_own) && !text_is_listed(&choice->dropped, name))
		vector_push(&choice->dropped, alloc_string(name));
}
