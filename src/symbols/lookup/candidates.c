#include "src/symbols/lookup/candidates.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "src/base/function_name.h"
#include "src/base/name_match.h"
#include "src/base/text.h"
#include "src/symbols/lookup/linkage.h"
#include "src/symbols/parameters/described_entry.h"
#include "src/symbols/parameters/die.h"
#include "src/symbols/runtimes/demangle.h"

enum {
	MAX_NEAR = 3,
	MAX_CANDIDATES = 4096,
	LISTED_WIDTH = 70,
	ROOM_BESIDE_A_LIST = 180,
	OF_THE_PROGRAM = 1 << 16, /* More than all other parts of a score. */
};

bool candidates_is_stub(const char *name)
{
	return strstr(name, "@plt");
}

void candidates_begin_query(struct name_query *query, struct maps *maps, const char *text, bool wants_variable)
{
	*query = (struct name_query){ name_match_after_module(text), .wants_variable = wants_variable };
	/* A profile shows a stub in the module that calls the function, and not in the one that has it. */
	query->names_module = query->name > text && !candidates_is_stub(text);
	name_match_word(query->name, query->word, sizeof query->word);
	modules_list(maps, text, query->names_module ? (size_t)(query->name - 1 - text) : 0, &query->dsos);
	query->program = modules_program(maps, &query->dsos);
}

/* Whether it is a piece of a function's code, which the compiler has moved away. */
static bool is_split_part(const char *name)
{
	const char *cold = strstr(name, ".cold");

	return (cold && strchr(".]", cold[strlen(".cold")])) || strstr(name, ".part.");
}

/* Rust's older mangling tells the instances of a generic function apart only by a hash, which demangling drops. */
static bool lacks_typed_hash(const char *mangled, const char *typed)
{
	const size_t length = strlen("h0123456789abcdef");
	const char *hash = strrchr(typed, ':') ? strrchr(typed, ':') + 1 : "";

	return *hash == 'h' && strlen(hash) == length && strspn(hash + 1, "0123456789abcdef") == length - 1 &&
	       !strstr(mangled, hash);
}

/*
 * Demangles a name. Rust's older mangling leaves out a generic function's types, which are then taken from the debug
 * information.
 */
static void name_in_full(const struct dso *dso, const struct elf_symbol *symbol, char name[NAME_SIZE])
{
	Dwarf_Die unit;
	Dwarf_Die function;

	demangle(symbol->name, name);
	if (!text_after(symbol->name, "_ZN") || !strstr(symbol->name, "17h") ||
	    !line_table_unit_at(dso->lines, symbol->address, &unit) || dwarf_srclang(&unit) != DW_LANG_Rust ||
	    !described_entry_find_function(&unit, symbol->address, &function))
		return;
	const char *described = die_text(&function, DW_AT_name);

	if (described && strchr(described, '<'))
		text_append(name, NAME_SIZE, "::%s", strchr(described, '<'));
}

static int rank_of(const struct name_query *query, const struct dso *dso, const struct elf_symbol *symbol)
{
	/* Some compilers give the name of a function with several versions to one of them, and mark the whole. */
	const char *mark = symbol->is_ifunc ? strstr(symbol->name, ".ifunc") : NULL;
	char plain[NAME_SIZE];
	char name[NAME_SIZE];

	if (!strstr(symbol->name, query->word) || candidates_is_stub(symbol->name))
		return 0;
	if (strcmp(symbol->name, query->name) == 0)
		return NAME_MATCH_EXACT;
	if ((is_split_part(symbol->name) && !is_split_part(query->name)) || lacks_typed_hash(symbol->name, query->name))
		return 0;
	snprintf(plain, sizeof plain, "%.*s", mark ? (int)(mark - symbol->name) : 0, symbol->name);
	demangle(mark ? plain : symbol->name, name);
	int rank = name_match_rank(name, query->name);

	if (rank && *query->name && query->name[strlen(query->name) - 1] == '>') {
		name_in_full(dso, symbol, name);
		return name_match_rank(name, query->name);
	}
	/* A mangled name may lack the suffix of a copy, or have a version. */
	return rank || !text_after(query->name, "_") ? rank : name_match_rank(symbol->name, query->name);
}

/*
 * 0 for a version of a library's symbol that is not wanted, 2 for the one that was typed or that the program was linked
 * to, and otherwise 1.
 */
static int rank_version(const struct name_query *query, const struct dso *dso, const struct elf_symbol *symbol)
{
	const char *typed = candidates_is_stub(query->name) ? NULL : strrchr(query->name, '@');
	const char *wanted = typed            ? typed + 1
	                     : query->program ? linkage_version(&query->program->file, symbol->name, 0)
	                                      : NULL;
	const char *version = wanted ? linkage_version(&dso->file, symbol->name, symbol->address) : NULL;

	if (version && strcmp(version, wanted) == 0)
		return 2;
	return !typed && !(version && symbol->is_old_version);
}

/* Go's own table leaves out the types of a generic function, which its symbol has unless the program is stripped. */
static bool has_fuller_name(const struct dso *dso, const struct elf_symbol *symbol)
{
	const struct elf_symbol *other =
		strstr(symbol->name, "[...]") ? symtab_at(&dso->functions, symbol->address) : NULL;

	return other && strchr(other->name, '[') && !strstr(other->name, "[...]");
}

static int score_of(const struct name_query *query, const struct dso *dso, const struct elf_symbol *symbol, int rank)
{
	int version = rank ? rank_version(query, dso, symbol) : 0;

	if (!version || has_fuller_name(dso, symbol))
		return 0;
	return 16 * rank + 8 * (version == 2) + 4 * !symbol->is_old_version + 2 * symbol->is_ifunc +
	       (dso == query->program ? OF_THE_PROGRAM : !symbol->is_local);
}

static void consider(struct name_candidates *candidates, struct name_candidate candidate)
{
	struct name_candidate *worst = candidates->all.items;

	for (size_t i = 0; i < candidates->all.count; i++) {
		struct name_candidate *known = &candidates->all.items[i];

		if (known->dso == candidate.dso && known->symbol.address == candidate.symbol.address) {
			*known = candidate.score > known->score ? candidate : *known;
			return;
		}
		worst = known->score < worst->score ? known : worst;
	}
	if (candidates->all.count < MAX_CANDIDATES)
		ARRAY_PUSH(&candidates->all, candidate);
	else if (candidate.score > worst->score)
		*worst = candidate;
}

/* Go gives a method T.M a wrapper (*T).M, which calls it. */
static bool is_wrapper_of(const char *wrapper, const char *method)
{
	const char *open = strstr(wrapper, ".(*");
	const char *close = open ? strstr(open, ").") : NULL;
	char plain[NAME_SIZE];

	if (!close)
		return false;
	const char *type = open + strlen(".(*");

	snprintf(plain, sizeof plain, "%.*s.%.*s%s", (int)(open - wrapper), wrapper, (int)(close - type), type,
	         close + 1);
	return strcmp(plain, method) == 0;
}

static void drop_wrappers(struct name_candidates *candidates)
{
	for (size_t i = candidates->all.count; i-- > 0;) {
		struct name_candidate *wrapper = &candidates->all.items[i];

		for (size_t k = 0; strstr(wrapper->symbol.name, ".(*") && k < candidates->all.count; k++) {
			const struct name_candidate *method = &candidates->all.items[k];

			if (method->score >= wrapper->score &&
			    is_wrapper_of(wrapper->symbol.name, method->symbol.name)) {
				*wrapper = candidates->all.items[--candidates->all.count];
				break;
			}
		}
	}
}

static int compare(const void *first, const void *second)
{
	const struct name_candidate *a = first;
	const struct name_candidate *b = second;

	return a->score != b->score ? ORDER(b->score, a->score)
	       : a->dso != b->dso   ? ORDER(a->dso->id, b->dso->id)
	                            : ORDER(a->symbol.address, b->symbol.address);
}

struct name_candidates candidates_gather(const struct name_query *query)
{
	struct name_candidates candidates = { 0 };

	VECTOR_EACH (struct dso, dso, &query->dsos) {
		struct symtab all = { 0 };

		dso_list_symbols(dso, query->wants_variable, &all);
		for (size_t i = 0; i < all.symbols.count; i++) {
			int rank = rank_of(query, dso, &all.symbols.items[i]);
			int score = score_of(query, dso, &all.symbols.items[i], rank);

			if (score)
				consider(&candidates,
				         (struct name_candidate){ dso, all.symbols.items[i], rank, score });
		}
		symtab_free(&all);
	}
	drop_wrappers(&candidates);
	ARRAY_SORT(&candidates.all, compare);
	while (candidates.best_count < candidates.all.count &&
	       candidates.all.items[candidates.best_count].score == candidates.all.items->score)
		candidates.best_count++;
	return candidates;
}

/* Demangles a name for a list. The spelling of std::string would leave no room for what tells overloads apart. */
static void describe(const struct dso *dso, const struct elf_symbol *symbol, int width, char brief[NAME_SIZE])
{
	static const char string[] = "std::__cxx11::basic_string<char, std::char_traits<char>, std::allocator<char> >";
	char name[NAME_SIZE];

	name_in_full(dso, symbol, name);
	for (char *at; (at = strstr(name, string));)
		memmove(mempcpy(at, "std::string", strlen("std::string")), at + strlen(string),
		        strlen(at + strlen(string)) + 1);
	function_name_shorten(name, width, brief, NAME_SIZE);
	if (strchr(name, '~') && strstr(symbol->name, "D0Ev")) /* A virtual destructor is two functions of one name. */
		text_append(brief, NAME_SIZE, " for delete");
}

void candidates_list(const struct name_candidates *candidates, size_t first, char *listed, size_t size)
{
	char brief[NAME_SIZE];

	for (size_t i = first; i < candidates->all.count; i++) {
		const struct name_candidate *candidate = &candidates->all.items[i];
		const char *dso = basename(candidate->dso->path);

		describe(candidate->dso, &candidate->symbol,
		         candidates->all.count - first <= MAX_NEAR ? 2 * LISTED_WIDTH : LISTED_WIDTH, brief);
		if (i > first && strlen(listed) + strlen(brief) + strlen(dso) + ROOM_BESIDE_A_LIST > size) {
			text_append(listed, size, ", and %zu more", candidates->all.count - i);
			return;
		}
		text_append(listed, size, "%s%s at %s+0x%" PRIx64, i > first ? ", " : "", brief, dso,
		            candidate->symbol.address - candidate->dso->file.start);
	}
}

struct near_names {
	char names[MAX_NEAR][NAME_SIZE];
	size_t count, distance;
};

static void consider_near(struct near_names *near, const char *mangled, const char *typed_word)
{
	char name[NAME_SIZE];
	char word[NAME_SIZE];

	if (is_split_part(mangled) || candidates_is_stub(mangled))
		return;
	demangle(mangled, name);
	name_match_word(name, word, sizeof word);
	size_t distance = strcmp(word, typed_word) == 0  ? 0
	                  : strcasestr(word, typed_word) ? 1
	                                                 : text_distance(word, typed_word, near->distance);

	if (distance > near->distance)
		return;
	near->count = distance < near->distance ? 0 : near->count;
	near->distance = distance;
	if (near->count < MAX_NEAR)
		function_name_shorten(name, LISTED_WIDTH, near->names[near->count++], NAME_SIZE);
}

void candidates_list_near(const struct name_query *query, char *listed, size_t size)
{
	struct near_names near = { .distance = 1 + strlen(query->word) / 3 };

	VECTOR_EACH (struct dso, dso, &query->dsos) {
		const struct symtab *table = query->wants_variable ? &dso->variables : &dso->functions;

		if (query->wants_variable)
			dso_find_variable(dso, 0); /* This reads them. */
		for (size_t i = 0; *query->word && i < table->symbols.count; i++)
			consider_near(&near, table->symbols.items[i].name, query->word);
		if (near.count && near.distance <= 1)
			break;
	}
	for (size_t i = 0; i < near.count; i++)
		text_append(listed, size, "%s%s", i ? ", " : "", near.names[i]);
}
