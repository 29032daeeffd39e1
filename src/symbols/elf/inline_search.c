#include "src/symbols/elf/inline_search.h"

#include <dwarf.h>
#include <string.h>

#include "src/base/function_name.h"
#include "src/base/text.h"
#include "src/symbols/runtimes/demangle.h"

enum {
	MAX_NESTING = 256
};

struct search {
	const struct inline_search_query *query;
	size_t entries_left;
};

static const char *integrated_text(Dwarf_Die *die, unsigned name)
{
	Dwarf_Attribute attribute;

	return dwarf_formstring(dwarf_attr_integrate(die, name, &attribute));
}

static bool is_named(const struct inline_search_query *query, Dwarf_Die *die)
{
	const char *name = integrated_text(die, DW_AT_name);
	char demangled[NAME_SIZE];

	if (!name || !strstr(name, query->word))
		return false;
	const char *linkage_name = integrated_text(die, DW_AT_linkage_name);

	/* Without that name its scopes are not at hand, so any that were typed are taken to be right. */
	if (!linkage_name)
		return function_name_match_rank(name, query->name) || function_name_match_rank(name, query->word);
	demangle(linkage_name, demangled);
	return strcmp(linkage_name, query->name) == 0 || function_name_match_rank(demangled, query->name) ||
	       function_name_match_rank(name, query->name);
}

/* With link-time optimization only the instances tell of it, and a function that has left no code has none. */
static bool is_wanted(const struct inline_search_query *query, Dwarf_Die *die)
{
	int tag = dwarf_tag(die);

	if ((tag != DW_TAG_inlined_subroutine && (tag != DW_TAG_subprogram || dwarf_func_inline(die) <= 0)) ||
	    !is_named(query, die))
		return false;
	const char *file = query->skips_system_headers ? dwarf_decl_file(die) : NULL;

	return !file || !text_after(file, "/usr/") || !strstr(file, "/include/");
}

static bool search_below(struct search *search, Dwarf_Die *parent, int depth)
{
	Dwarf_Die die;

	if (depth == MAX_NESTING || dwarf_child(parent, &die) != 0)
		return false;
	do {
		if (search->entries_left == 0)
			return false;
		search->entries_left--;
		if (is_wanted(search->query, &die) || search_below(search, &die, depth + 1))
			return true;
	} while (dwarf_siblingof(&die, &die) == 0);
	return false;
}

bool inline_search_is_in(const struct dso *dso, const struct inline_search_query *query)
{
	struct search search = { query, query->max_entries };
	Dwarf_Die unit;
	uint8_t type = 0;

	if (!dso->lines)
		return false;
	if (query->first_address && dwarf_addrdie(dso->dwarf, query->first_address, &unit) &&
	    search_below(&search, &unit, 0))
		return true;
	/* Asking for a split unit too would make libdw open any file that the binary names. */
	for (Dwarf_CU *at = NULL;
	     search.entries_left && dwarf_get_units(dso->dwarf, at, &at, NULL, &type, &unit, NULL) == 0;)
		if (type == DW_UT_compile && search_below(&search, &unit, 0))
			return true;
	return false;
}
