#include "ui/report/profile_report.h"

#include <stdlib.h>
#include <string.h>

#include "src/base/alloc.h"
#include "src/base/function_name.h"
#include "src/base/text.h"

static int likeness_of(const struct profile *profile, const struct symbol *symbol, const char *name)
{
	const char *rest = text_after(name, profile->modules.items[symbol->module].name);

	return function_name_match_rank(symbol->name, rest && rest[0] == ':' && rest[1] != ':' ? rest + 1 : name);
}

uint32_t profile_report_find_function(const struct profile *profile, const char *name)
{
	struct hotspots list = { 0 };
	uint32_t found = 0;
	int best = 0;

	hotspots_build(&list, profile, &(struct profile_query){ .by_total = true });
	for (size_t i = 0; i < list.rows.count; i++) {
		int likeness = likeness_of(profile, list.rows.items[i].symbol, name);

		found = likeness > best ? (uint32_t)list.rows.items[i].key : found;
		best = likeness > best ? likeness : best;
	}
	hotspots_free(&list);
	return found;
}

char *profile_report_refuse_function(const struct profile *profile, const char *name)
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

void profile_report_make(struct profile_report *findings, const struct profile *profile,
                         const struct profile_query *query, uint32_t function, const struct annotation *code)
{
	*findings = (struct profile_report){ profile, *query, .function = function };
	hotspots_build(&findings->list, profile, query);
	if (query->by == BY_DATA)
		hotspots_build_accessors(&findings->touches, profile, query);
	if (function)
		hotspots_build_function(&findings->relatives, profile, query, function);
	if (code) {
		code_listing_build(&findings->lines, profile, query, code, false);
		code_listing_build(&findings->instructions, profile, query, code, true);
	}
}

void profile_report_free(struct profile_report *findings)
{
	hotspots_free(&findings->list);
	hotspots_free(&findings->touches);
	hotspots_free_function(&findings->relatives);
	free(findings->lines.rows.items);
	free(findings->instructions.rows.items);
}
