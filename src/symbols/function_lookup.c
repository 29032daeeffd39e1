#include "src/symbols/function_lookup.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "src/base/function_name.h"
#include "src/base/text.h"
#include "src/symbols/elf/inline_search.h"
#include "src/symbols/runtimes/demangle.h"

enum {
	MOST_LISTED = 3,
	LISTED_WIDTH = 70,
	ROOM_BESIDE_A_LIST = 180,
	/* Entries of debug information that are read, at some ten million a second, for a refusal and for a remark. */
	MOST_ENTRIES_TO_REFUSE = 30000000,
	MOST_ENTRIES_TO_REMARK = 1000000,
};

struct function_query {
	const char *name;
	struct function_lookup_effort effort;
	char word[NAME_SIZE]; /* Its last identifier, which a mangled name has as it is. */
	struct vector modules; /* The program comes first. */
	const struct dso *program; /* If it is among them. */
};

struct function_candidate {
	struct dso *module;
	struct elf_symbol symbol;
	int score;
};

/* Every function that the name may mean, the likeliest first. */
struct candidates {
	ARRAY(struct function_candidate) all;
	size_t best_count; /* How many share the first place. */
};

static void list_modules(struct maps *space, const char *only, size_t length, struct vector *modules)
{
	VECTOR_EACH (struct mapping, mapping, &space->mappings) {
		const char *name = *only == '/' ? mapping->path : basename(mapping->path);

		/* libc names libc.so.6, but not libcap.so.2. */
		if (mapping->kind != MAPPING_FILE || !mapping->mmap.executable ||
		    (length && (strncmp(name, only, length) != 0 || !strchr(". ", name[length]))))
			continue;
		struct dso *module = maps_resolve_code(space, mapping, mapping->mmap.start).dso;

		if (module) {
			vector_remove(modules, module);
			(module->status.st_ino == space->program_inode ? vector_unshift : vector_push)(modules, module);
		}
	}
}

static void find_word(struct function_query *query)
{
	char brief[NAME_SIZE];

	function_name_strip_arguments(query->name, brief, sizeof brief);
	const char *start = strrchr(brief, ':') ? strrchr(brief, ':') + 1 : brief;
	int length = 0;

	while (isalnum((unsigned char)start[length]) || start[length] == '_')
		length++;
	snprintf(query->word, sizeof query->word, "%.*s", text_after(start, "operator") ? 0 : length, start);
}

static bool is_piece(const char *mangled)
{
	return strstr(mangled, ".cold") || strstr(mangled, ".part.");
}

static bool is_clone(const char *mangled)
{
	return strstr(mangled, ".isra.") || strstr(mangled, ".constprop.") || strstr(mangled, ".lto_priv.") ||
	       strstr(mangled, ".llvm.");
}

/* 0 if it is not meant. A copy that the compiler has specialised counts for less than the function itself. */
static int score_of(const struct function_query *query, const struct elf_symbol *symbol)
{
	char plain[NAME_SIZE];
	char name[NAME_SIZE];

	if (!strstr(symbol->name, query->word))
		return 0;
	demangle(symbol->name, name);
	if (strcmp(symbol->name, query->name) == 0 || strcmp(name, query->name) == 0)
		return 4 * 4 + 2 + !symbol->is_outdated;
	if (is_piece(symbol->name))
		return 0;
	snprintf(plain, sizeof plain, "%.*s", (int)strcspn(symbol->name, is_clone(symbol->name) ? "." : ""),
	         symbol->name);
	demangle(plain, name);
	int likeness = function_name_match_rank(name, query->name);

	return likeness ? 4 * likeness + 2 * !is_clone(symbol->name) + !symbol->is_outdated : 0;
}

static void consider(struct candidates *candidates, struct function_candidate candidate)
{
	for (struct function_candidate *known = candidates->all.items;
	     known && known < candidates->all.items + candidates->all.count; known++) {
		if (known->module == candidate.module && known->symbol.address == candidate.symbol.address) {
			*known = candidate.score > known->score ? candidate : *known;
			return;
		}
	}
	ARRAY_PUSH(&candidates->all, candidate);
}

static int compare_candidates(const void *first, const void *second)
{
	const struct function_candidate *a = first;
	const struct function_candidate *b = second;

	return a->score != b->score     ? ORDER(b->score, a->score)
	       : a->module != b->module ? ORDER(a->module->id, b->module->id)
	                                : ORDER(a->symbol.address, b->symbol.address);
}

/* The program's own goes first, however little of its name is given; and among libraries, those that export it. */
static void gather(const struct function_query *query, struct candidates *candidates)
{
	const int of_the_program = 1000;

	VECTOR_EACH (struct dso, module, &query->modules) {
		struct symtab all = { 0 };

		dso_list_symbols(module, false, &all);
		for (const struct elf_symbol *symbol = all.symbols.items;
		     symbol && symbol < all.symbols.items + all.symbols.count; symbol++) {
			int score = score_of(query, symbol);

			if (score)
				consider(candidates,
				         (struct function_candidate){ module, *symbol,
				                                      2 * score + (module == query->program
				                                                           ? of_the_program
				                                                           : !symbol->is_local) });
		}
		symtab_free(&all);
	}
	ARRAY_SORT(&candidates->all, compare_candidates);
	while (candidates->best_count < candidates->all.count &&
	       candidates->all.items[candidates->best_count].score == candidates->all.items->score)
		candidates->best_count++;
}

static uint64_t start_of(const struct dso *module)
{
	uint64_t start = 0;
	uint64_t end = 0;

	elf_file_span(&module->file, &start, &end);
	return start;
}

/* Those from `first` on, with their places, as far as there is room beside a message. */
static void list_candidates(const struct candidates *candidates, size_t first, char *listed, size_t size)
{
	char name[NAME_SIZE];
	char brief[NAME_SIZE];

	for (size_t i = first; i < candidates->all.count; i++) {
		const struct function_candidate *candidate = &candidates->all.items[i];
		const char *module = basename(candidate->module->path);

		demangle(candidate->symbol.name, name);
		function_name_shorten(name, LISTED_WIDTH, brief, sizeof brief);
		if (i > first && strlen(listed) + strlen(brief) + strlen(module) + ROOM_BESIDE_A_LIST > size) {
			text_append(listed, size, ", and %zu more", candidates->all.count - i);
			return;
		}
		text_append(listed, size, "%s%s at %s+0x%" PRIx64, i > first ? ", " : "", brief, module,
		            candidate->symbol.address - start_of(candidate->module));
	}
}

static bool refuse_ambiguous(const struct candidates *candidates, struct error *why)
{
	char listed[sizeof why->message] = "";

	list_candidates(candidates, 0, listed, sizeof listed);
	return error_set(why, "%zu functions have that name; give one in full or by its place: %s",
	                 candidates->all.count, listed);
}

static bool is_inlined_in(const struct function_query *query, const struct dso *module, bool skips_system_headers)
{
	return inline_search_is_in(module,
	                           &(struct inline_search_query){ query->name, query->word, skips_system_headers,
	                                                          .most_entries = MOST_ENTRIES_TO_REFUSE });
}

static void list_near(const struct function_query *query, char *listed, size_t size)
{
	char nearest[MOST_LISTED][NAME_SIZE];
	char name[NAME_SIZE];
	char brief[NAME_SIZE];
	size_t least = 1 + strlen(query->word) / 3;
	size_t count = 0;

	VECTOR_EACH (const struct dso, module, &query->modules) {
		for (size_t i = 0; *query->word && i < module->functions.symbols.count; i++) {
			demangle(module->functions.symbols.items[i].name, name);
			function_name_strip_arguments(name, brief, sizeof brief);
			brief[strcspn(brief, "(")] = '\0';
			size_t distance = strcasestr(brief, query->word)
			                          ? 1
			                          : text_distance(strrchr(brief, ':') ? strrchr(brief, ':') + 1 : brief,
			                                          query->word, least);

			if (distance > least || is_piece(name))
				continue;
			count = distance < least ? 0 : count;
			least = distance;
			if (count < MOST_LISTED)
				function_name_shorten(name, LISTED_WIDTH, nearest[count++], NAME_SIZE);
		}
		if (count && least <= 1)
			break;
	}
	for (size_t i = 0; i < count; i++)
		text_append(listed, size, "%s%s", i ? ", " : "", nearest[i]);
}

static bool refuse_absent(const struct function_query *query, struct function_match *found, struct error *why)
{
	const struct dso *program = query->modules.count ? query->modules.items[0] : NULL;
	char listed[sizeof why->message] = "";

	found->is_absent = true;
	if (!program && *query->name && !query->name[strspn(query->name, "0123456789")])
		return error_set(why, "a line has no calls; name the function that holds it");
	if (!program)
		return error_set(why,
		                 "the process has no such module; give one as pfmtop profile --by module prints it");
	VECTOR_EACH (const struct dso, module, &query->modules) {
		if (query->effort.advises && is_inlined_in(query, module, false)) {
			/* Another program may have a function of its own with the name of one inside a library. */
			found->is_absent = module != program;
			return error_set(why,
			                 "it was inlined wherever %s calls it; measure its caller, or mark it noinline",
			                 basename(module->path));
		}
	}
	if (query->effort.advises)
		list_near(query, listed, sizeof listed);
	const char *others = query->modules.count > 1 ? " or its libraries" : "";
	/* Only debug information could rule that out. */
	const char *or_inlined = query->effort.advises && program->lines ? "" : ", or was inlined";

	found->has_near_names = *listed;
	if (*listed)
		return error_set(why, "it is not in %s%s%s; the nearest: %s", basename(program->path), others,
		                 or_inlined, listed);
	if (!program->lines && !binary_section(&program->file, ".symtab") && *program->remark.message)
		return error_set(why, "it is not in %s%s, and %s", basename(program->path), others,
		                 program->remark.message);
	return error_set(why, "it is not in %s%s, or was inlined; give a name as pfmtop profile prints it",
	                 basename(program->path), others);
}

static void take_best(const struct function_query *query, const struct candidates *candidates,
                      struct function_match *found)
{
	char listed[sizeof found->others.message] = "";

	found->dso = candidates->all.items->module;
	found->function = candidates->all.items->symbol;
	found->address = found->function.address;
	if (found->function.size == 0)
		dso_find_function(found->dso, found->address, &found->function);
	list_candidates(candidates, 1, listed, sizeof listed);
	if (*listed)
		error_set(&found->others,
		          "other functions of that name, or copies of it, are not measured; name them too, by their "
		          "places: %s",
		          listed);
	if (query->effort.advises &&
	    inline_search_is_in(found->dso, &(struct inline_search_query){ query->name, query->word, false,
	                                                                   found->address, MOST_ENTRIES_TO_REMARK }))
		error_set(&found->remark, "the compiler has inlined or copied it for some callers, whose calls "
		                          "are not seen; mark it noipa or noinline to see all");
}

static bool choose(const struct function_query *query, const struct candidates *candidates,
                   struct function_match *found, struct error *why)
{
	const struct dso *module = candidates->all.items->module;

	if (query->program && module != query->program &&
	    query->program->status.st_ino != query->effort.searched_program &&
	    is_inlined_in(query, query->program, true))
		return error_set(why,
		                 "it was inlined wherever %s calls it; measure its caller, or write %.*s:%s for the "
		                 "library's function of that name",
		                 basename(query->program->path), (int)strcspn(basename(module->path), "."),
		                 basename(module->path), query->name);
	if (candidates->best_count > 1)
		return refuse_ambiguous(candidates, why);
	take_best(query, candidates, found);
	return !found->function.is_ifunc || error_set(why, "it only picks one of several versions when it is loaded; "
	                                                   "measure the one that pfmtop profile shows");
}

static bool find_by_name(struct function_query *query, struct function_match *found, struct error *why)
{
	struct candidates candidates = { 0 };

	find_word(query);
	gather(query, &candidates);
	bool is_found =
		candidates.all.items ? choose(query, &candidates, found, why) : refuse_absent(query, found, why);

	free(candidates.all.items);
	return is_found;
}

/* A bare address is the process's if code is mapped there, and otherwise the program's, as nm prints it. */
static bool find_by_address(struct maps *space, const struct function_query *query, char separator,
                            struct function_match *found, struct error *why)
{
	char *end = NULL;
	struct dso_address spot = { query->modules.count ? query->modules.items[0] : NULL, true,
		                    strtoull(query->name, &end, 16) };
	struct mapping *mapping = separator ? NULL : maps_find(space, spot.address);

	if (*end)
		return error_set(why, "it is no address; write one like 0x4011d0");
	if (mapping && mapping->mmap.executable)
		spot = maps_resolve_code(space, mapping, spot.address);
	else if (spot.dso && separator == '+')
		spot.address += start_of(spot.dso);
	found->dso = spot.dso;
	found->address = spot.address;
	found->is_absent = !spot.dso || !spot.has_address || !spot.dso->status.st_ino ||
	                   !dso_find_function(spot.dso, spot.address, &found->function);
	return !found->is_absent || error_set(why, "no function of a file is known there; take an address from nm, or "
	                                           "MODULE+0xOFFSET from a profile");
}

/* What follows the module, or the text itself. */
static const char *after_module(const char *text)
{
	const char *colon = strchr(text, ':');
	const char *plus = strstr(text, "+0x");

	return colon && colon[1] != ':' && !memchr(text, '[', (size_t)(colon - text)) ? colon + 1
	       : plus                                                                 ? plus + 1
	                                                                              : text;
}

bool function_lookup_find(struct maps *space, const char *text, struct function_lookup_effort effort,
                          struct function_match *found, struct error *why)
{
	struct function_query query = { after_module(text), .effort = effort };
	char separator = (char)(query.name > text ? query.name[-1] : '\0');

	*found = (struct function_match){ 0 };
	list_modules(space, text, separator ? (size_t)(query.name - 1 - text) : 0, &query.modules);
	if (query.modules.count && ((const struct dso *)query.modules.items[0])->status.st_ino == space->program_inode)
		query.program = query.modules.items[0];
	bool is_found = strncasecmp(query.name, "0x", 2) == 0 ? find_by_address(space, &query, separator, found, why)
	                                                      : find_by_name(&query, found, why);

	if (is_found && *found->function.name)
		demangle(found->function.name, found->name);
	else if (is_found && found->dso)
		snprintf(found->name, sizeof found->name, "%.255s+0x%" PRIx64, basename(found->dso->path),
		         found->function.address - start_of(found->dso));
	vector_free(&query.modules);
	return is_found;
}

bool function_lookup_locate(const struct maps *space, const struct dso *module, uint64_t address, uint64_t *in_process,
                            uint64_t *in_file)
{
	const GElf_Phdr *segment = elf_file_segment_at(&module->file, address);

	*in_file = segment ? address - segment->p_vaddr + segment->p_offset : 0;
	VECTOR_EACH (const struct mapping, mapping, &space->mappings) {
		const struct mmap_info *mapped = &mapping->mmap;

		*in_process = *in_file - mapped->offset + mapped->start;
		if (segment && mapping->dso == module && mapped->executable && *in_process >= mapped->start &&
		    *in_process < mapped->end)
			return true;
	}
	return false;
}
