#include "ui/report/findings.h"

#include <stdlib.h>
#include <string.h>

#include "src/base/alloc.h"
#include "src/base/text.h"
#include "ui/table/brief.h"

static bool starts_with_name(const char *text, const char *name)
{
	const char *rest = text_after(text, name);

	return rest && (!*rest || *rest == '(' || strcmp(rest, "<>") == 0 || text_after(rest, "<>("));
}

static bool is_called(const struct profile *profile, const struct symbol *symbol, const char *name, bool loosely)
{
	const char *rest = text_after(name, profile->modules.items[symbol->module].name);
	char brief[NAME_SIZE];

	if (rest && rest[0] == ':' && rest[1] != ':')
		name = rest + 1;
	if (!loosely)
		return starts_with_name(symbol->name, name);
	brief_empty_brackets(symbol->name, brief, sizeof brief);
	for (const char *at = brief; at; at = strstr(at, "::") ? strstr(at, "::") + 2 : NULL)
		if (starts_with_name(at, name))
			return true;
	return false;
}

uint32_t findings_find_function(const struct profile *profile, const char *name)
{
	struct hotlist list = { 0 };
	uint32_t found = 0;

	hotlist_build(&list, profile, &(struct lens){ .by_total = true });
	for (int loosely = 0; loosely < 2; loosely++)
		for (size_t i = 0; i < list.rows.count && !found; i++)
			if (is_called(profile, list.rows.items[i].symbol, name, loosely))
				found = (uint32_t)list.rows.items[i].key;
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
	               : alloc_format("no sample has a function '%s'; give a name as the profile prints it", name);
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
