#include "src/symbols/lookup/function_lookup.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "src/base/name_match.h"
#include "src/base/name_syntax.h"
#include "src/base/text.h"
#include "src/os/procfs.h"
#include "src/symbols/lookup/candidates.h"
#include "src/symbols/lookup/chosen_version.h"
#include "src/symbols/runtimes/demangle.h"

enum {
	/*
	 * How many DWARF entries are searched, at some ten million a second, to explain a refusal and to add a remark.
	 */
	MAX_ENTRIES_TO_REFUSE = 30000000,
	MAX_ENTRIES_TO_REMARK = 1000000,
};

struct function_search {
	struct maps *maps;
	const char *text;
	struct name_query query;
	struct function_lookup_effort effort;
	struct function_match *found;
};

static bool refuse_ambiguous(const struct name_candidates *candidates, struct error *why)
{
	char listed[sizeof why->message] = "";

	candidates_list(candidates, 0, listed, sizeof listed);
	return error_set(why, "%zu functions have that name; give one in full or by its place: %s",
	                 candidates->all.count, listed);
}

struct inlined_name {
	const struct name_query *query;
	int least_rank;
};

static bool is_wanted(const char *name, const void *context)
{
	const struct inlined_name *wanted = context;

	return strstr(name, wanted->query->word) && name_match_rank(name, wanted->query->name) >= wanted->least_rank;
}

/* Searches a runtime's own table, such as Go's, for an inlined function that the name fits at least this well. */
static bool is_inlined_by_runtime(const struct name_query *query, const struct dso *dso, int least_rank)
{
	return runtime_binary_has_inlined(&dso->runtime, is_wanted, &(struct inlined_name){ query, least_rank });
}

static bool refuse_inlined(const struct dso *dso, struct error *why)
{
	return error_set(why, "it was inlined wherever %s calls it; measure its caller, or mark it %s",
	                 basename(dso->path), dso->runtime.table ? "//go:noinline" : "noinline");
}

static bool is_inlined_in(const struct name_query *query, const struct dso *dso, bool skips_system_headers)
{
	if (dso->runtime.table)
		return is_inlined_by_runtime(query, dso, 1);
	return line_table_has_inlined(dso->lines, (struct inline_query){ query->name, query->word, skips_system_headers,
	                                                                 .max_entries = MAX_ENTRIES_TO_REFUSE });
}

/* Whether the text is like Class.method or script.py:function. Of compiled languages only Go has such names. */
static bool is_dotted(const char *text)
{
	struct name_syntax name;

	return strstr(text, ".py:") || strstr(text, ".js:") ||
	       (!strpbrk(text, ":/*") && !text_after(text, "main.") &&
	        name_syntax_parse(name_syntax_span(text), NAME_BY_TYPE, &name) && name.count > 1);
}

static bool was_started_by_us(pid_t pid)
{
	pid_t process = 0;

	while (pid > 0 && pid != getpid())
		if (!procfs_lineage(pid, &process, &pid))
			return false;
	return pid > 0;
}

/* Similar names of native functions are not listed: they are the interpreter's, and have nothing to do with it. */
static bool refuse_interpreted(const struct function_search *search, const char *language, struct error *why)
{
	const char *place_end = strrchr(search->text, ':');
	const char *name = strchr(search->text, '\'')             ? "NAME"
	                   : place_end && is_dotted(search->text) ? place_end + 1
	                                                          : search->text;
	const char *quote = strpbrk(name, TEXT_SPACE "\"#$&()*;<>?[\\`{|}~!") ? "'" : "";
	bool is_node = strcmp(language, "JavaScript") == 0;
	char target[128];

	if (was_started_by_us(search->maps->pid))
		snprintf(target, sizeof target, "%s-- COMMAND", is_node ? "--jit " : "");
	else
		snprintf(target, sizeof target, "-p %d%s", search->maps->pid,
		         is_node ? " if node has --perf-basic-prof, and otherwise with --jit -- COMMAND in place of -p"
		                 : "");
	search->found->is_interpreted = is_dotted(search->text);
	search->found->has_near_names = true; /* This reason says more than that of a launcher. */
	return error_set(why,
	                 "it is no native function of the process, and a %s function %s, so no probe can go on it; see "
	                 "its time with pfmtop profile --function %s%s%s %s",
	                 language,
	                 strcmp(language, "Python") == 0 ? "is interpreted and has no machine code of its own"
	                                                 : "is interpreted, or compiled anew and moved while it runs",
	                 quote, name, quote, target);
}

/* rustc inlines small functions so early that they may leave nothing in the debug information. */
static bool is_rust(const struct dso *dso)
{
	for (size_t i = 0; i < dso->functions.symbols.count; i++)
		if (strstr(dso->functions.symbols.items[i].name, "rust_panic"))
			return true;
	return false;
}

static bool refuse_absent(const struct function_search *search, struct error *why)
{
	const struct name_query *query = &search->query;
	const struct dso *program = query->dsos.count ? query->dsos.items[0] : NULL;
	const char *language = !query->names_module || is_dotted(search->text) ? modules_language(search->maps) : NULL;
	struct function_match *found = search->found;
	char listed[sizeof why->message] = "";

	found->is_absent = true;
	found->may_be_in_plugin = text_after(query->name, "_nss_") || text_after(query->name, "gconv") ||
	                          text_after(query->name, "_Unwind_") || (!program && strstr(search->text, "lib"));
	if (language && is_dotted(search->text))
		return refuse_interpreted(search, language, why);
	if (!program && *query->name && !query->name[strspn(query->name, "0123456789")])
		return error_set(why, "a line has no calls; name the function that holds it");
	if (!program)
		return error_set(why,
		                 "the process has no such module; give one as pfmtop profile --by module prints it");
	VECTOR_EACH (const struct dso, dso, &query->dsos) {
		if (search->effort.advises && !language && is_inlined_in(query, dso, false)) {
			/* A name that is inlined in a library may still be a function of another program. */
			found->is_absent = dso != program;
			return refuse_inlined(dso, why);
		}
	}
	if (language)
		return refuse_interpreted(search, language, why);
	if (search->effort.advises)
		candidates_list_near(query, listed, sizeof listed);
	const char *others = query->dsos.count > 1 ? " or its libraries" : "";
	bool has_lines = program->lines || program->runtime.table;
	/* Only a search of the debug information can rule out that the function was inlined. */
	const char *or_inlined = search->effort.advises && has_lines && !is_rust(program) ? "" : ", or was inlined";

	found->has_near_names = *listed;
	if (*listed)
		return error_set(why, "it is not in %s%s%s; the nearest: %s", basename(program->path), others,
		                 or_inlined, listed);
	if (!has_lines && !elf_file_section(&program->file, ".symtab") && *program->remark.message)
		return error_set(why, "it is not in %s%s, and %s", basename(program->path), others,
		                 program->remark.message);
	return error_set(why, "it is not in %s%s, or was inlined; give a name as pfmtop profile prints it",
	                 basename(program->path), others);
}

static void take_best(const struct function_search *search, const struct name_candidates *candidates)
{
	const struct name_query *query = &search->query;
	struct function_match *found = search->found;
	char listed[sizeof found->others.message] = "";

	found->dso = candidates->all.items->dso;
	found->function = candidates->all.items->symbol;
	found->address = found->function.address;
	if (found->function.is_ifunc) /* The other candidates are its versions, or the dynamic linker's own copy. */
		return;
	if (found->function.size == 0)
		dso_find_function(found->dso, found->address, &found->function);
	candidates_list(candidates, 1, listed, sizeof listed);
	if (*listed)
		error_set(&found->others,
		          "other functions of that name, or copies of it, are not measured; name them too, by their "
		          "places: %s",
		          listed);
	if (search->effort.advises &&
	    (found->dso->runtime.table
	             ? is_inlined_by_runtime(query, found->dso, candidates->all.items->rank)
	             : line_table_has_inlined(found->dso->lines,
	                                      (struct inline_query){ query->name, query->word, false, found->address,
	                                                             MAX_ENTRIES_TO_REMARK })))
		error_set(&found->remark, "the compiler has inlined or copied it for some callers, whose calls "
		                          "are not seen; mark it noipa or noinline to see all");
}

/* Replaces a resolver by the function that it has chosen, which keeps the resolver's name if it has none. */
static bool take_chosen_version(const struct function_search *search, struct error *why)
{
	struct function_match *found = search->found;
	struct chosen_version chosen;
	char twin[NAME_SIZE];

	if (!chosen_version_find(search->maps, found->dso, &found->function, &chosen, why)) {
		found->is_absent = found->is_pending = chosen.is_pending;
		return false;
	}
	demangle(found->function.name, found->name);
	found->dso = chosen.dso;
	found->address = chosen.address;
	if (!dso_find_function(found->dso, found->address, &found->function) ||
	    found->function.address != found->address)
		return error_set(
			why, "nothing tells where the version that the process has chosen ends; measure its caller");
	demangle(chosen.twin ? chosen.twin : "", twin);
	if (*twin)
		error_set(&found->remark,
		          "the process runs the same code for %.200s, whose calls are counted too; tell them apart by "
		          "their callers",
		          twin);
	return true;
}

static bool choose(const struct function_search *search, const struct name_candidates *candidates, struct error *why)
{
	const struct name_query *query = &search->query;
	const struct dso *dso = candidates->all.items->dso;

	if (query->program && dso != query->program && !strchr(query->name, '@') &&
	    query->program->status.st_ino != search->effort.searched_program &&
	    is_inlined_in(query, query->program, true))
		return error_set(why,
		                 "it was inlined wherever %s calls it; measure its caller, or write %.*s:%s for the "
		                 "library's function of that name",
		                 basename(query->program->path), (int)strcspn(basename(dso->path), "."),
		                 basename(dso->path), query->name);
	/* In Go, a short name of the program's own often fits a function of the standard library too. */
	if (is_inlined_by_runtime(query, dso, candidates->all.items->rank + NAME_MATCH_SCOPE_STEP))
		return refuse_inlined(dso, why);
	if (candidates->best_count > 1)
		return refuse_ambiguous(candidates, why);
	take_best(search, candidates);
	return !search->found->function.is_ifunc || take_chosen_version(search, why);
}

static bool find_by_name(const struct function_search *search, struct error *why)
{
	struct name_candidates candidates = candidates_gather(&search->query);
	bool is_found = candidates.all.count ? choose(search, &candidates, why) : refuse_absent(search, why);

	free(candidates.all.items);
	return is_found;
}

/*
 * An address without a module is one of the process if code is mapped there, and otherwise one of the program's file,
 * as nm prints it.
 */
static bool find_by_address(const struct function_search *search, struct error *why)
{
	const struct name_query *query = &search->query;
	struct function_match *found = search->found;
	char *end = NULL;
	struct dso_address location = { query->dsos.count ? query->dsos.items[0] : NULL, true,
		                        strtoull(query->name, &end, 16) };
	struct mapping *mapping = query->names_module ? NULL : maps_find(search->maps, location.address);

	if (*end)
		return error_set(why, "it is no address; write one like 0x4011d0");
	if (mapping && mapping->mmap.executable)
		location = maps_resolve_code(search->maps, mapping, location.address);
	else if (location.dso && query->names_module && query->name[-1] == '+')
		location.address += location.dso->file.start;
	found->dso = location.dso;
	found->address = location.address;
	found->is_absent = !location.dso || !location.has_address || !location.dso->status.st_ino ||
	                   !dso_find_function(location.dso, location.address, &found->function);
	if (found->is_absent)
		return error_set(why, "no function of a file is known there; take an address from nm, or "
		                      "MODULE+0xOFFSET from a profile");
	return !found->function.is_ifunc || found->address != found->function.address ||
	       take_chosen_version(search, why);
}

bool function_lookup_find(struct maps *maps, const char *text, struct function_lookup_effort effort,
                          struct function_match *found, struct error *why)
{
	struct function_search search = { maps, text, .effort = effort, .found = found };

	*found = (struct function_match){ 0 };
	candidates_begin_query(&search.query, maps, text, false);
	bool is_address = text_after(search.query.name, "0x");
	bool is_found = is_address ? find_by_address(&search, why) : find_by_name(&search, why);

	vector_free(&search.query.dsos);
	if (is_found && is_address && candidates_is_stub(found->function.name) &&
	    !strcasestr(found->function.name, "0x"))
		return function_lookup_find(maps, found->function.name, effort, found, why);
	if (is_found && *found->function.name)
		demangle(found->function.name, found->name);
	else if (is_found && !*found->name)
		snprintf(found->name, sizeof found->name, "%.255s+0x%" PRIx64, basename(found->dso->path),
		         found->function.address - found->dso->file.start);
	return is_found;
}
