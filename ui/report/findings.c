#include "ui/report/findings.h"

#include <stdlib.h>
#include <string.h>

#include "src/base/alloc.h"
#include "src/base/brief.h"
#include "src/base/text.h"

static int likeness_of(const struct profile *profile, const struct symbol *symbol, const char *name)
{
	const char *rest = text_after(name, profile->modules.items[symbol->module].name);

	return brief_likeness(symbol->name, rest && rest[0] == ':' && rest[1] != ':' ? rest + 1 : name);
}

uint32_t findings_find_function(const struct profile *profile, const char *name)
{
	struct hotlist list = { 0 };
	uint32_t found = 0;
	int best = 0;

	hotlist_build(&list, profile, &(struct lens){ .by_total = true });
	for (size_t i = 0; i < list.rows.count; i++) {
		int likeness = likeness_of(profile, list.rows.items[i].symbol, name);

		found = likeness > best ? (uint32_t)list.rows.items[i].key : found;
		best = likeness > best ? likeness : best;
	}
	hotlist_free(&list);
	return found;
}

char *findings_refuse_function(const struct profile *profile, const char *name)
{
	size_t least = 1 + strlen(name) / 3;
	const char *nearest = NULL;

	for (const struct symbol *symbol = profile->symbols.items + 1;
	     symbol < profile->symbols.items + profile->symbols.count; symbol++) {
		size_t distance = strcasestr(symbol->name, name) ? 1 : text_distance(symbol->name, name, least);

		if (symbol->kind <= SYMBOL_UNNAMED && distance < least + !nearest) {
			least = distance;
			nearest = symbol->name;
		}
	}
	return nearest ? alloc_format("no sample has a function '%s'; the nearest is %s", name, nearest)
	               : alloc_format("no sample has a function '%s'; give a name as the profile prints it, or sample "
	                              "for longer",
	                              name);
}

void findings_make(struct findings *findings, const struct profile *profile, const struct lens *lens, uint32_t function,
                   const struct code *code)
{
	*findings = (struct findings){ profile, *lens, .function = function };
	hotlist_build(&findings->list, profile, lens);
	if (lens->by == BY_DATA)
		hotlist_build_touches(&findings->touches, profile, lens);
	if (function)
		hotlist_build_relatives(&findings->relatives, profile, lens, function);
	if (code) {
		annotated_build(&findings->lines, profile, lens, code, false);
		annotated_build(&findings->instructions, profile, lens, code, true);
	}
}

void findings_free(struct findings *findings)
{
	hotlist_free(&findings->list);
	hotlist_free(&findings->touches);
	hotlist_free_relatives(&findings->relatives);
	free(findings->lines.rows.items);
	free(findings->instructions.rows.items);
}
