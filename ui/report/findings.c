#include "ui/report/findings.h"

#include <stdlib.h>
#include <string.h>

static bool is_called(const struct profile *profile, const struct symbol *symbol, const char *name)
{
	const char *module = profile->modules.items[symbol->module].name;
	size_t length = strlen(module);

	if (strncmp(name, module, length) == 0 && name[length] == ':' && name[length + 1] != ':')
		name += length + 1;
	length = strlen(name);
	return strncmp(symbol->name, name, length) == 0 && (!symbol->name[length] || symbol->name[length] == '(');
}

uint32_t findings_find_function(const struct profile *profile, const char *name)
{
	struct hotlist list = { 0 };
	uint32_t found = 0;

	hotlist_build(&list, profile, &(struct lens){ .by_total = true });
	for (size_t i = 0; i < list.rows.count && !found; i++)
		if (is_called(profile, list.rows.items[i].symbol, name))
			found = (uint32_t)list.rows.items[i].key;
	hotlist_free(&list);
	return found;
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
