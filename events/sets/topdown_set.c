#include "events/sets/topdown_set.h"

#include <string.h>

#include "src/base/text.h"

bool topdown_set_is(const struct set *set)
{
	return set && set->is_built_in && strcmp(set->name, TOPDOWN_SET) == 0;
}

void topdown_set_fill(struct set *set, const struct method *method)
{
	for (enum share share = 0; share < SHARE_COUNT; share++) {
		const struct share_type *type = &share_types[share];
		struct spec spec = { .origin.need = SPEC_OPTIONAL };

		text_copy_clean(spec.name, sizeof spec.name, type->name);
		text_copy_clean(spec.title, sizeof spec.title, type->title);
		text_append(spec.help, sizeof spec.help, "%s%s", type->help,
		            method && method->is_hybrid && type->parent != SHARE_NONE ? " (P-cores only)" : "");
		strcpy(spec.formula, "a formula that depends on the CPU");
		if (method ? method_write_formula(method, share, spec.formula) : share <= SHARE_BACKEND)
			spec_add_copy(&set->metrics, &spec);
	}
}
