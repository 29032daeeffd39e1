#include "src/symbols/function_lookup.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "src/base/function_name.h"
#include "src/base/text.h"
#include "src/symbols/runtimes/demangle.h"

enum {
	MAX_LISTED = 3,
	LISTED_WIDTH = 70,
	ROOM_BESIDE_A_LIST = 180,
	/*
	 * How many DWARF entries are searched, at some ten million a second, to explain a refusal and to add a remark.
	 */
	MAX_ENTRIES_TO_REFUSE = 30000000,
	MAX_ENTRIES_TO_REMARK = 1000000,
};

struct function_query {
	const char *name;
	struct function_lookup_effort effort;
	char word[NAME_SIZE]; /* The name's last identifier, which a mangled name contains unchanged. */
	struct vector dsos; /* The dsos to search, with the main program first. */
	const struct dso *program; /* The main program, if it is among them; or NULL. */
};

struct function_candidate {
	struct dso *dso;
	struct elf_symbol symbol;
	int score;
};

/* Every function that the name may mean, the likeliest first. */
struct function_candidates {
	ARRAY(struct function_candidate) all;
	size_t best_count; /* How many candidates share the highest score. */
};

static void list_dsos(struct maps *maps, const char *only, size_t length, struct vector *dsos)
{
	VECTOR_EACH (struct mapping, mapping, &maps->mappings) {
		const char *name = *only == '/' ? mapping->path : basename(mapping->path);

		/* The module "libc" means libc.so.6, but not libcap.so.2. */
		if (mapping->kind != MAPPING_FILE || !mapping->mmap.executable ||
		    (length && (strncmp(name, only, length) != 0 || !strchr(". ", name[length]))))
			continue;
		struct dso *dso = maps_resolve_code(maps, mapping, mapping->mmap.start).dso;

		if (dso) {
			vector_remove(dsos, dso);
			(dso->status.st_ino == maps->program_inode ? vector_unshift : vector_push)(dsos, dso);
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

static bool is_split_part(const char *mangled)
{
	return strstr(mangled, ".cold") || strstr(mangled, ".part.");
}

static bool is_clone(const char *mangled)
{
	return strstr(mangled, ".isra.") || strstr(mangled, ".constprop.") || strstr(mangled, ".lto_priv.") ||
	       strstr(mangled, ".llvm.");
}

/*
 * How well a symbol matches the name; 0 if not at all. A clone that the compiler has specialised scores less than the
 * function itself.
 */
static int score_of(const struct function_query *query, const struct elf_symbol *symbol)
{
	char plain[NAME_SIZE];
	char name[NAME_SIZE];

	if (!strstr(symbol->name, query->word))
		return 0;
	demangle(symbol->name, name);
	if (strcmp(symbol->name, query->name) == 0 || strcmp(name, query->name) == 0)
		return 4 * 4 + 2 + !symbol->is_old_version;
	if (is_split_part(symbol->name))
		return 0;
	snprintf(plain, sizeof plain, "%.*s", (int)strcspn(symbol->name, is_clone(symbol->name) ? "." : ""),
	         symbol->name);
	demangle(plain, name);
	int likeness = function_name_match_rank(name, query->name);

	return likeness ? 4 * likeness + 2 * !is_clone(symbol->name) + !symbol->is_old_version : 0;
}

static void consider(struct function_candidates *candidates, struct function_candidate candidate)
{
	for (struct function_candidate *known = candidates->all.items;
	     known && known < candidates->all.items + candidates->all.count; known++) {
		if (known->dso == candidate.dso && known->symbol.address == candidate.symbol.address) {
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

	return a->score != b->score ? ORDER(b->score, a->score)
	       : a->dso != b->dso   ? ORDER(a->dso->id, b->dso->id)
	                            : ORDER(a->symbol.address, b->symbol.address);
}

/*
 * Lists and ranks the matching functions. Those of the main program go first, however little of their name is given;
 * among libraries, exported functions go before local ones.
 */
static void gather(const struct function_query *query, struct function_candidates *candidates)
{
	const int of_the_program = 1000;

	VECTOR_EACH (struct dso, dso, &query->dsos) {
		struct symtab all = { 0 };

		dso_list_symbols(dso, false, &all);
		for (const struct elf_symbol *symbol = all.symbols.items;
		     symbol && symbol < all.symbols.items + all.symbols.count; symbol++) {
			int score = score_of(query, symbol);

			if (score)
				consider(candidates, (struct function_candidate){
							     dso, *symbol,
							     2 * score + (dso == query->program ? of_the_program
				                                                                : !symbol->is_local) });
		}
		symtab_free(&all);
	}
	ARRAY_SORT(&candidates->all, compare_candidates);
	while (candidates->best_count < candidates->all.count &&
	       candidates->all.items[candidates->best_count].score == candidates->all.items->score)
		candidates->best_count++;
}

/* Lists the candidates from `first` on, with their addresses, as far as they fit into an error message. */
static void list_candidates(const struct function_candidates *candidates, size_t first, char *listed, size_t size)
{
	char name[NAME_SIZE];
	char brief[NAME_SIZE];

	for (size_t i = first; i < candidates->all.count; i++) {
		const struct function_candidate *candidate = &candidates->all.items[i];
		const char *dso = basename(candidate->dso->path);

		demangle(candidate->symbol.name, name);
		function_name_shorten(name, LISTED_WIDTH, brief, sizeof brief);
		if (i > first && strlen(listed) + strlen(brief) + strlen(dso) + ROOM_BESIDE_A_LIST > size) {
			text_append(listed, size, ", and %zu more", candidates->all.count - i);
			return;
		}
		text_append(listed, size, "%s%s at %s+0x%" PRIx64, i > first ? ", " : "", brief, dso,
		            candidate->symbol.address - candidate->dso->file.start);
	}
}

static bool refuse_ambiguous(const struct function_candidates *candidates, struct error *why)
{
	char listed[sizeof why->message] = "";

	list_candidates(candidates, 0, listed, sizeof listed);
	return error_set(why, "%zu functions have that name; give one in full or by its place: %s",
	                 candidates->all.count, listed);
}

static bool is_inlined_in(const struct function_query *query, const struct dso *dso, bool skips_system_headers)
{
	return line_table_has_inlined(dso->lines, (struct inline_query){ query->name, query->word, skips_system_headers,
	                                                                 .max_entries = MAX_ENTRIES_TO_REFUSE });
}

static void list_near(const struct function_query *query, char *listed, size_t size)
{
	char nearest[MAX_LISTED][NAME_SIZE];
	char name[NAME_SIZE];
	char brief[NAME_SIZE];
	size_t least = 1 + strlen(query->word) / 3;
	size_t count = 0;

	VECTOR_EACH (const struct dso, dso, &query->dsos) {
		for (size_t i = 0; *query->word && i < dso->functions.symbols.count; i++) {
			demangle(dso->functions.symbols.items[i].name, name);
			function_name_strip_arguments(name, brief, sizeof brief);
			brief[strcspn(brief, "(")] = '\0';
			size_t distance = strcasestr(brief, query->word)
			                          ? 1
			                          : text_distance(strrchr(brief, ':') ? strrchr(brief, ':') + 1 : brief,
			                                          query->word, least);

			if (distance > least || is_split_part(name))
				continue;
			count = distance < least ? 0 : count;
			least = distance;
			if (count < MAX_LISTED)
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
	const struct dso *program = query->dsos.count ? query->dsos.items[0] : NULL;
	char listed[sizeof why->message] = "";

	found->is_absent = true;
	if (!program && *query->name && !query->name[strspn(query->name, "0123456789")])
		return error_set(why, "a line has no calls; name the function that holds it");
	if (!program)
		return error_set(why,
		                 "the process has no such module; give one as pfmtop profile --by module prints it");
	VECTOR_EACH (const struct dso, dso, &query->dsos) {
		if (query->effort.advises && is_inlined_in(query, dso, false)) {
			/* A name that is inlined in a library may still be a function of another program. */
			found->is_absent = dso != program;
			return error_set(why,
			                 "it was inlined wherever %s calls it; measure its caller, or mark it noinline",
			                 basename(dso->path));
		}
	}
	if (query->effort.advises)
		list_near(query, listed, sizeof listed);
	const char *others = query->dsos.count > 1 ? " or its libraries" : "";
	/* Only a search of the debug information can rule out that the function was inlined. */
	const char *or_inlined = query->effort.advises && program->lines ? "" : ", or was inlined";

	found->has_near_names = *listed;
	if (*listed)
		return error_set(why, "it is not in %s%s%s; the nearest: %s", basename(program->path), others,
		                 or_inlined, listed);
	if (!program->lines && !elf_file_section(&program->file, ".symtab") && *program->remark.message)
		return error_set(why, "it is not in %s%s, and %s", basename(program->path), others,
		                 program->remark.message);
	return error_set(why, "it is not in %s%s, or was inlined; give a name as pfmtop profile prints it",
	                 basename(program->path), others);
}

static void take_best(const struct function_query *query, const struct function_candidates *candidates,
                      struct function_match *found)
{
	char listed[sizeof found->others.message] = "";

	found->dso = candidates->all.items->dso;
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
	    line_table_has_inlined(found->dso->lines, (struct inline_query){ query->name, query->word, false,
	                                                                     found->address, MAX_ENTRIES_TO_REMARK }))
		error_set(&found->remark, "the compiler has inlined or copied it for some callers, whose calls "
		                          "are not seen; mark it noipa or noinline to see all");
}

static bool choose(const struct function_query *query, const struct function_candidates *candidates,
                   struct function_match *found, struct error *why)
{
	const struct dso *dso = candidates->all.items->dso;

	if (query->program && dso != query->program &&
	    query->program->status.st_ino != query->effort.searched_program &&
	    is_inlined_in(query, query->program, true))
		return error_set(why,
		                 "it was inlined wherever %s calls it; measure its caller, or write %.*s:%s for the "
		                 "library's function of that name",
		                 basename(query->program->path), (int)strcspn(basename(dso->path), "."),
		                 basename(dso->path), query->name);
	if (candidates->best_count > 1)
		return refuse_ambiguous(candidates, why);
	take_best(query, candidates, found);
	return !found->function.is_ifunc || error_set(why, "it only picks one of several versions when it is loaded; "
	                                                   "measure the one that pfmtop profile shows");
}

static bool find_by_name(struct function_query *query, struct function_match *found, struct error *why)
{
	struct function_candidates candidates = { 0 };

	find_word(query);
	gather(query, &candidates);
	bool is_found =
		candidates.all.items ? choose(query, &candidates, found, why) : refuse_absent(query, found, why);

	free(candidates.all.items);
	return is_found;
}

/*
 * An address without a module is one of the process if code is mapped there, and otherwise one of the program's file,
 * as nm prints it.
 */
static bool find_by_address(struct maps *maps, const struct function_query *query, char separator,
                            struct function_match *found, struct error *why)
{
	char *end = NULL;
	struct dso_address location = { query->dsos.count ? query->dsos.items[0] : NULL, true,
		                        strtoull(query->name, &end, 16) };
	struct mapping *mapping = separator ? NULL : maps_find(maps, location.address);

	if (*end)
		return error_set(why, "it is no address; write one like 0x4011d0");
	if (mapping && mapping->mmap.executable)
		location = maps_resolve_code(maps, mapping, location.address);
	else if (location.dso && separator == '+')
		location.address += location.dso->file.start;
	found->dso = location.dso;
	found->address = location.address;
	found->is_absent = !location.dso || !location.has_address || !location.dso->status.st_ino ||
	                   !dso_find_function(location.dso, location.address, &found->function);
	return !found->is_absent || error_set(why, "no function of a file is known there; take an address from nm, or "
	                                           "MODULE+0xOFFSET from a profile");
}

/* The part of the text after "MODULE:" or "MODULE+", or all of it. */
static const char *after_module(const char *text)
{
	const char *colon = strchr(text, ':');
	const char *plus = strstr(text, "+0x");

	return colon && colon[1] != ':' && !memchr(text, '[', (size_t)(colon - text)) ? colon + 1
	       : plus                                                                 ? plus + 1
	                                                                              : text;
}

bool function_lookup_find(struct maps *maps, const char *text, struct function_lookup_effort effort,
                          struct function_match *found, struct error *why)
{
	struct function_query query = { after_module(text), .effort = effort };
	char separator = (char)(query.name > text ? query.name[-1] : '\0');

	*found = (struct function_match){ 0 };
	list_dsos(maps, text, separator ? (size_t)(query.name - 1 - text) : 0, &query.dsos);
	if (query.dsos.count && ((const struct dso *)query.dsos.items[0])->status.st_ino == maps->program_inode)
		query.program = query.dsos.items[0];
	bool is_found = strncasecmp(query.name, "0x", 2) == 0 ? find_by_address(maps, &query, separator, found, why)
	                                                      : find_by_name(&query, found, why);

	if (is_found && *found->function.name)
		demangle(found->function.name, found->name);
	else if (is_found && found->dso)
		snprintf(found->name, sizeof found->name, "%.255s+0x%" PRIx64, basename(found->dso->path),
		         found->function.address - found->dso->file.start);
	vector_free(&query.dsos);
	return is_found;
}

bool function_lookup_locate(const struct maps *maps, const struct dso *dso, uint64_t address, uint64_t *in_process,
                            uint64_t *in_file)
{
	const GElf_Phdr *segment = elf_file_segment_at(&dso->file, address);

	*in_file = segment ? address - segment->p_vaddr + segment->p_offset : 0;
	VECTOR_EACH (const struct mapping, mapping, &maps->mappings) {
		const struct mmap_info *mmap = &mapping->mmap;

		*in_process = *in_file - mmap->offset + mmap->start;
		if (segment && mapping->dso == dso && mmap->executable && *in_process >= mmap->start &&
		    *in_process < mmap->end)
			return true;
	}
	return false;
}
