#include "src/symbols/lookup/variable_lookup.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "src/base/name_match.h"
#include "src/base/text.h"
#include "src/symbols/lookup/candidates.h"
#include "src/symbols/lookup/linkage.h"
#include "src/symbols/parameters/described_entry.h"

static bool take(const struct maps *maps, const struct dso *dso, uint64_t address, uint64_t size,
                 struct variable_match *found, struct error *why)
{
	uint64_t bias = 0;

	if (!modules_bias(maps, dso, &bias))
		return error_set(why, "%s is not mapped as its file has it; give the variable's address",
		                 basename(dso->path));
	*found = (struct variable_match){ dso, address + bias, size };
	return true;
}

static bool refuse_absent(const struct name_query *query, struct error *why)
{
	const struct dso *first = query->dsos.items[0];
	const char *others = query->dsos.count > 1 ? " or its libraries" : "";
	struct name_query of_functions = *query;
	char listed[sizeof why->message] = "";

	VECTOR_EACH (const struct dso, dso, &query->dsos)
		if (linkage_has_thread_variable(&dso->file, query->name))
			return error_set(why,
			                 "it is thread-local, so each thread has it elsewhere; give its address in "
			                 "one thread, and that thread with -t");
	of_functions.wants_variable = false;
	struct name_candidates functions = candidates_gather(&of_functions);

	free(functions.all.items);
	if (functions.all.count)
		return error_set(why, "it is a function; add :x to count its calls");
	if (!first->lines && !elf_file_section(&first->file, ".symtab") && !first->debug.elf)
		return error_set(why,
		                 "it is not in %s%s, and %s is stripped of its own names; install its debug package, "
		                 "or do not strip it",
		                 basename(first->path), others, basename(first->path));
	candidates_list_near(query, listed, sizeof listed);
	return error_set(why, "%s%s %s no global or static variable of that name; %s%s", basename(first->path),
	                 *others ? " and its libraries" : "", *others ? "have" : "has",
	                 *listed ? "the nearest: " : "give one as nm lists it", listed);
}

/*
 * Finds the longest start of the name that is a variable, and sets `path` to the members and indexes that follow. A dot
 * may be part of the variable's own name, as in Go.
 */
static struct name_candidates gather_longest(const struct name_query *whole, const char **path)
{
	struct name_query query = *whole;
	char name[NAME_SIZE];

	snprintf(name, sizeof name, "%.*s", (int)strcspn(whole->name, strstr(whole->name, "[abi:") ? "" : "["),
	         whole->name);
	query.name = name;
	for (;;) {
		name_match_word(name, query.word, sizeof query.word);
		struct name_candidates candidates = candidates_gather(&query);

		*path = whole->name + strlen(name);
		if (candidates.all.count || !strrchr(name, '.'))
			return candidates;
		*strrchr(name, '.') = '\0';
	}
}

static bool take_member(const struct maps *maps, const struct name_candidate *variable, const char *path,
                        struct variable_match *found, struct error *why)
{
	struct described_member member = { 0, variable->symbol.size };

	return (!*path || described_entry_find_member(variable->dso, variable->symbol.address, path, &member, why)) &&
	       take(maps, variable->dso, variable->symbol.address + member.offset, member.size, found, why);
}

static bool find_by_name(const struct maps *maps, const struct name_query *query, struct variable_match *found,
                         struct error *why)
{
	const char *path = "";
	struct name_candidates candidates = gather_longest(query, &path);
	char listed[sizeof why->message] = "";
	bool is_found = false;

	candidates_list(&candidates, 0, listed, sizeof listed);
	if (candidates.best_count == 0)
		refuse_absent(query, why);
	else if (candidates.best_count > 1)
		error_set(why, "%zu variables have that name; give one in full or by its place: %s",
		          candidates.all.count, listed);
	else
		is_found = take_member(maps, candidates.all.items, path, found, why);
	free(candidates.all.items);
	return is_found;
}

static bool find_by_place(const struct maps *maps, const struct name_query *query, struct variable_match *found,
                          struct error *why)
{
	struct dso *dso = query->dsos.items[0];
	uint64_t address = strtoull(query->name, NULL, 16) + (query->name[-1] == '+' ? dso->file.start : 0);
	const struct elf_symbol *variable = dso_find_variable(dso, address);

	if (address < dso->file.start || address >= dso->file.end)
		return error_set(why, "that lies outside %s; take an address from nm", basename(dso->path));
	return take(maps, dso, address, variable && variable->address == address ? variable->size : 0, found, why);
}

bool variable_lookup_find(struct maps *maps, const char *text, struct variable_match *found, struct error *why)
{
	struct name_query query;

	candidates_begin_query(&query, maps, text, true);
	bool is_found =
		!query.dsos.count
			? error_set(why,
	                            "the process has no such module; give one as pfmtop profile --by module prints it")
		: query.names_module && text_after(query.name, "0x") ? find_by_place(maps, &query, found, why)
								     : find_by_name(maps, &query, found, why);

	vector_free(&query.dsos);
	return is_found;
}
