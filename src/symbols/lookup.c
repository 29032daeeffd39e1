#include "src/symbols/lookup.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "src/base/brief.h"
#include "src/base/text.h"
#include "src/symbols/demangle.h"

enum {
	MOST_LISTED = 3,
	LISTED_WIDTH = 70,
};

struct query {
	const char *name;
	char word[NAME_SIZE]; /* Its last identifier, which a mangled name has as it is. */
	struct vector modules; /* The program comes first. */
};

struct candidate {
	struct module *module;
	struct elf_symbol symbol;
};

struct candidates {
	ARRAY(struct candidate) best;
	int score;
};

static void list_modules(struct space *space, const char *only, size_t length, struct vector *modules)
{
	VECTOR_EACH (struct mapping, mapping, &space->mappings) {
		const char *name = *only == '/' ? mapping->path : basename(mapping->path);

		/* libc names libc.so.6, but not libcap.so.2. */
		if (mapping->kind != MAPPING_FILE || !mapping->mapped.executable ||
		    (length && (strncmp(name, only, length) != 0 || !strchr(". ", name[length]))))
			continue;
		struct module *module = space_code_spot(space, mapping, mapping->mapped.start).module;

		if (module) {
			vector_remove(modules, module);
			(module->status.st_ino == space->program_inode ? vector_unshift : vector_push)(modules, module);
		}
	}
}

static void find_word(struct query *query)
{
	char brief[NAME_SIZE];

	brief_empty_brackets(query->name, brief, sizeof brief);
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
static int score_of(const struct query *query, const struct elf_symbol *symbol)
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
	int likeness = brief_likeness(name, query->name);

	return likeness ? 4 * likeness + 2 * !is_clone(symbol->name) + !symbol->is_outdated : 0;
}

static void consider(struct candidates *candidates, struct candidate candidate, int score)
{
	if (score == 0 || score < candidates->score)
		return;
	if (score > candidates->score)
		candidates->best.count = 0;
	candidates->score = score;
	for (size_t i = 0; i < candidates->best.count; i++)
		if (candidates->best.items[i].module == candidate.module &&
		    candidates->best.items[i].symbol.address == candidate.symbol.address)
			return;
	ARRAY_PUSH(&candidates->best, candidate);
}

/* As for the dynamic linker, the program's own goes first; and among libraries, those that export it. */
static void gather(const struct query *query, struct candidates *candidates, bool *has_clones)
{
	VECTOR_EACH (struct module, module, &query->modules) {
		struct symtab all = { 0 };

		module_list_symbols(module, false, &all);
		for (const struct elf_symbol *symbol = all.symbols.items;
		     symbol && symbol < all.symbols.items + all.symbols.count; symbol++) {
			int score = score_of(query, symbol);

			*has_clones |= score && is_clone(symbol->name);
			consider(candidates, (struct candidate){ module, *symbol },
			         2 * score + (score && module_index && !symbol->is_local));
		}
		symtab_free(&all);
		if (module_index == 0 && candidates->score >= 2 * 4 * 2)
			return;
	}
}

static uint64_t start_of(const struct module *module)
{
	uint64_t start = 0;
	uint64_t end = 0;

	binary_span(&module->binary, &start, &end);
	return start;
}

static bool refuse_ambiguous(const struct candidates *candidates, struct error *why)
{
	char listed[sizeof why->message] = "";
	char name[NAME_SIZE];
	char brief[NAME_SIZE];

	for (size_t i = 0; i < candidates->best.count && i < MOST_LISTED; i++) {
		const struct candidate *candidate = &candidates->best.items[i];

		demangle(candidate->symbol.name, name);
		brief_name(name, LISTED_WIDTH, brief, sizeof brief);
		text_append(listed, sizeof listed, "%s%s at %s+0x%" PRIx64, i ? ", " : "", brief,
		            basename(candidate->module->path), candidate->symbol.address - start_of(candidate->module));
	}
	return error_set(why, "%zu functions have that name; give one in full or by its place: %s%s",
	                 candidates->best.count, listed, candidates->best.count > MOST_LISTED ? ", ..." : "");
}

static void list_near(const struct query *query, char *listed, size_t size)
{
	char nearest[MOST_LISTED][NAME_SIZE];
	char name[NAME_SIZE];
	char brief[NAME_SIZE];
	size_t least = 1 + strlen(query->word) / 3;
	size_t count = 0;

	VECTOR_EACH (const struct module, module, &query->modules) {
		for (size_t i = 0; *query->word && i < module->functions.symbols.count; i++) {
			demangle(module->functions.symbols.items[i].name, name);
			brief_empty_brackets(name, brief, sizeof brief);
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
				brief_name(name, LISTED_WIDTH, nearest[count++], NAME_SIZE);
		}
		if (count && least <= 1)
			break;
	}
	for (size_t i = 0; i < count; i++)
		text_append(listed, size, "%s%s", i ? ", " : "", nearest[i]);
}

static bool refuse_absent(const struct query *query, bool advises, struct found *found, struct error *why)
{
	const struct module *program = query->modules.count ? query->modules.items[0] : NULL;
	char listed[sizeof why->message] = "";

	found->is_absent = true;
	if (!program && *query->name && !query->name[strspn(query->name, "0123456789")])
		return error_set(why, "a line has no calls; name the function that holds it");
	if (!program)
		return error_set(why,
		                 "the process has no such module; give one as pfmtop profile --by module prints it");
	if (advises && lines_has_inlined(program->lines, query->word, 0)) {
		found->is_absent = false;
		return error_set(why, "it was inlined wherever it is called; measure its caller, or mark it noinline");
	}
	if (advises)
		list_near(query, listed, sizeof listed);
	const char *others = query->modules.count > 1 ? " or its libraries" : "";

	if (*listed)
		return error_set(why, "it is not in %s%s; the nearest: %s", basename(program->path), others, listed);
	if (!program->lines && !binary_section(&program->binary, ".symtab") && *program->remark.message)
		return error_set(why, "it is not in %s%s, and %s", basename(program->path), others,
		                 program->remark.message);
	return error_set(why, "it is not in %s%s, or was inlined; give a name as pfmtop profile prints it",
	                 basename(program->path), others);
}

static bool find_by_name(struct query *query, bool advises, struct found *found, struct error *why)
{
	struct candidates candidates = { 0 };
	bool has_clones = false;

	find_word(query);
	gather(query, &candidates, &has_clones);
	bool is_found =
		candidates.best.count == 1 || (candidates.best.count ? refuse_ambiguous(&candidates, why)
	                                                             : refuse_absent(query, advises, found, why));

	if (is_found && candidates.best.items) {
		found->module = candidates.best.items->module;
		found->function = candidates.best.items->symbol;
		found->address = found->function.address;
		if (found->function.size == 0)
			module_find_function(found->module, found->address, &found->function);
		if ((has_clones && !is_clone(found->function.name)) ||
		    lines_has_inlined(found->module->lines, query->word, found->address))
			error_set(&found->remark, "the compiler has inlined or copied it for some callers, whose calls "
			                          "are not seen; mark it noipa or noinline to see all");
	}
	free(candidates.best.items);
	return is_found &&
	       (!found->function.is_chooser || error_set(why, "it only picks one of several versions when it is "
	                                                      "loaded; measure the one that pfmtop profile shows"));
}

/* A bare address is the process's if code is mapped there, and otherwise the program's, as nm prints it. */
static bool find_by_address(struct space *space, const struct query *query, char separator, struct found *found,
                            struct error *why)
{
	char *end = NULL;
	struct spot spot = { query->modules.count ? query->modules.items[0] : NULL, true,
		             strtoull(query->name, &end, 16) };
	struct mapping *mapping = separator ? NULL : space_find(space, spot.address);

	if (*end)
		return error_set(why, "it is no address; write one like 0x4011d0");
	if (mapping && mapping->mapped.executable)
		spot = space_code_spot(space, mapping, spot.address);
	else if (spot.module && separator == '+')
		spot.address += start_of(spot.module);
	found->module = spot.module;
	found->address = spot.address;
	found->is_absent = !spot.module || !spot.has_address || !spot.module->status.st_ino ||
	                   !module_find_function(spot.module, spot.address, &found->function);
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

bool lookup_function(struct space *space, const char *text, bool advises, struct found *found, struct error *why)
{
	struct query query = { .name = after_module(text) };
	char separator = (char)(query.name > text ? query.name[-1] : '\0');

	*found = (struct found){ 0 };
	list_modules(space, text, separator ? (size_t)(query.name - 1 - text) : 0, &query.modules);
	bool is_found = strncasecmp(query.name, "0x", 2) == 0 ? find_by_address(space, &query, separator, found, why)
	                                                      : find_by_name(&query, advises, found, why);

	if (is_found && *found->function.name)
		demangle(found->function.name, found->name);
	else if (is_found && found->module)
		snprintf(found->name, sizeof found->name, "%.255s+0x%" PRIx64, basename(found->module->path),
		         found->function.address - start_of(found->module));
	vector_free(&query.modules);
	return is_found;
}

bool lookup_place(const struct space *space, const struct module *module, uint64_t address, uint64_t *in_process,
                  uint64_t *in_file)
{
	const GElf_Phdr *segment = binary_segment_at(&module->binary, address);

	*in_file = segment ? address - segment->p_vaddr + segment->p_offset : 0;
	VECTOR_EACH (const struct mapping, mapping, &space->mappings) {
		const struct mapped *mapped = &mapping->mapped;

		*in_process = *in_file - mapped->offset + mapped->start;
		if (segment && mapping->module == module && mapped->executable && *in_process >= mapped->start &&
		    *in_process < mapped->end)
			return true;
	}
	return false;
}
