#include "src/symbols/elf/line_table.h"

#include <dwarf.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "src/base/alloc.h"
#include "src/base/function_name.h"
#include "src/base/range_map.h"
#include "src/base/text.h"
#include "src/base/u64.h"
#include "src/symbols/dwarf/split_units.h"
#include "src/symbols/runtimes/demangle.h"

enum {
	MAX_NESTING = 256,
	/* The most address ranges of one dso. Functions that are read after that have lines, but no inlined frames. */
	MAX_RANGES = 4000000,
	ENTRIES_PER_FILE = 1000, /* In a search, opening a split unit counts as so many entries. */
};

struct compile_unit {
	Dwarf_Die die;
	struct unit_roots roots; /* Valid with `is_open`. */
	bool is_open, was_read;
	struct range_map scopes; /* The innermost inline_scope at each address. */
};

/* One instance of an inlined function. */
struct inline_scope {
	Dwarf_Die die;
	struct inline_scope *outer;
};

struct line_table {
	struct split_units *split_units;
	struct range_map by_address;
	struct vector units, scopes; /* Owned. */
	size_t range_count;
};

/*
 * Maps the addresses of a DWARF entry to `value`. Returns whether it has any code: what the linker has discarded stays
 * at address 0.
 */
static bool put_ranges(struct line_table *lines, struct range_map *ranges, Dwarf_Die *die, void *value)
{
	struct range range = { .value = value };
	Dwarf_Addr base = 0;
	bool has_code = false;

	for (ptrdiff_t at = 0;
	     lines->range_count < MAX_RANGES && (at = dwarf_ranges(die, at, &base, &range.start, &range.end)) > 0;) {
		bool is_real = range.start > 0 && range.start < range.end;

		if (is_real)
			range_map_put(ranges, range);
		has_code |= is_real;
		lines->range_count++;
	}
	return has_code;
}

struct line_table *line_table_open(Dwarf *dwarf, struct split_units *split_units)
{
	struct line_table *lines = alloc_zeroed(1, sizeof *lines);
	struct compile_unit unit = { 0 };
	uint8_t type = 0;

	lines->split_units = split_units;
	/* Asking for the split unit too would make libdw open any file that the binary names. */
	for (Dwarf_CU *at = NULL; dwarf_get_units(dwarf, at, &at, NULL, &type, &unit.die, NULL) == 0;) {
		if (type != DW_UT_compile && type != DW_UT_skeleton && type != DW_UT_split_compile)
			continue;
		struct compile_unit *kept = alloc_copy(&unit, sizeof unit);

		vector_push(&lines->units, kept);
		put_ranges(lines, &lines->by_address, &kept->die, kept);
	}
	return lines;
}

void line_table_close(struct line_table *lines)
{
	if (!lines)
		return;
	VECTOR_EACH (struct compile_unit, unit, &lines->units)
		range_map_clear(&unit->scopes);
	vector_free_items(&lines->units);
	vector_free_items(&lines->scopes);
	range_map_clear(&lines->by_address);
	free(lines);
}

static struct unit_roots *roots_of(const struct line_table *lines, struct compile_unit *unit)
{
	if (!unit->is_open)
		unit->roots = split_units_open(lines->split_units, &unit->die);
	unit->is_open = true;
	return &unit->roots;
}

bool line_table_unit(const struct line_table *lines, size_t index, Dwarf_Die *entries)
{
	bool exists = lines && index < lines->units.count;

	if (exists)
		*entries = roots_of(lines, lines->units.items[index])->entries;
	return exists;
}

bool line_table_unit_at(const struct line_table *lines, uint64_t address, Dwarf_Die *entries)
{
	const struct range *range = lines ? range_map_find(&lines->by_address, address) : NULL;

	if (range)
		*entries = roots_of(lines, range->value)->entries;
	return range;
}

/* Reads the inlined functions below `parent`. Inner scopes come later, and so overwrite the ranges of outer ones. */
static void read_scopes(struct line_table *lines, struct compile_unit *unit, Dwarf_Die *parent,
                        struct inline_scope *outer, int depth)
{
	Dwarf_Die die;

	if (depth == MAX_NESTING || dwarf_child(parent, &die) != 0)
		return;
	do {
		int tag = dwarf_tag(&die);
		struct inline_scope *scope = tag == DW_TAG_subprogram ? NULL : outer;

		if (tag == DW_TAG_inlined_subroutine) {
			scope = alloc_copy(&(struct inline_scope){ die, outer }, sizeof *scope);
			if (!put_ranges(lines, &unit->scopes, &die, scope)) {
				free(scope);
				continue;
			}
			vector_push(&lines->scopes, scope);
		}
		/* Skip the children of a discarded function: their small addresses may be those of real code. */
		if (tag != DW_TAG_subprogram || put_ranges(lines, &unit->scopes, &die, NULL) ||
		    !(dwarf_hasattr(&die, DW_AT_low_pc) || dwarf_hasattr(&die, DW_AT_ranges)))
			read_scopes(lines, unit, &die, scope, depth + 1);
	} while (dwarf_siblingof(&die, &die) == 0);
}

static const char *text_of(Dwarf_Die *die, unsigned name)
{
	Dwarf_Attribute attribute;

	return dwarf_formstring(dwarf_attr_integrate(die, name, &attribute));
}

static Dwarf_Word number_of(Dwarf_Die *die, unsigned name, Dwarf_Word otherwise)
{
	Dwarf_Attribute attribute;
	Dwarf_Word number = 0;

	return dwarf_formudata(dwarf_attr(die, name, &attribute), &number) == 0 ? number : otherwise;
}

static const char *name_of(Dwarf_Die *die)
{
	const char *linkage_name = text_of(die, DW_AT_linkage_name);

	linkage_name = linkage_name ? linkage_name : text_of(die, DW_AT_MIPS_linkage_name); /* Before DWARF 4. */
	return linkage_name && *linkage_name == '_' && linkage_name[1] != '_' ? linkage_name : text_of(die, DW_AT_name);
}

size_t line_table_find(struct line_table *lines, uint64_t address, struct source_location locations[MAX_INLINE_DEPTH])
{
	const struct range *range = lines ? range_map_find(&lines->by_address, address) : NULL;
	struct source_location location = { 0 };
	Dwarf_Files *files = NULL;
	size_t count = 0;
	int number = 0;

	*locations = location;
	if (!range)
		return 1;
	struct compile_unit *unit = range->value;
	struct unit_roots *roots = roots_of(lines, unit);

	if (!unit->was_read)
		read_scopes(lines, unit, &roots->entries, NULL, 0);
	unit->was_read = true;
	Dwarf_Line *line = dwarf_getsrc_die(&roots->lines, address);

	dwarf_getsrcfiles(&roots->lines, &files, NULL);
	dwarf_lineno(line, &number);
	location = (struct source_location){ NULL, text_of(&unit->die, DW_AT_comp_dir), dwarf_linesrc(line, NULL, NULL),
		                             (uint32_t)number };
	range = range_map_find(&unit->scopes, address);
	for (struct inline_scope *scope = range ? range->value : NULL; scope; scope = scope->outer) {
		location.inlined = name_of(&scope->die);
		if (location.inlined && count + 1 < MAX_INLINE_DEPTH)
			locations[count++] = location;
		location.file = dwarf_filesrc(files, number_of(&scope->die, DW_AT_call_file, UINT64_MAX), NULL, NULL);
		location.line = (uint32_t)number_of(&scope->die, DW_AT_call_line, 0);
	}
	location.inlined = NULL;
	locations[count] = location;
	return count + 1;
}

const char *line_table_path(const struct source_location *location, struct string_pool *names)
{
	char path[NAME_SIZE];

	if (!location->file || !location->line)
		return NULL;
	if (*location->file == '/' || !location->folder || *location->folder != '/')
		return string_pool_intern(names, location->file);
	snprintf(path, sizeof path, "%s/%s", location->folder, location->file);
	return string_pool_intern(names, path);
}

static bool is_named(const struct inline_query *query, Dwarf_Die *die)
{
	const char *name = text_of(die, DW_AT_name);
	char demangled[NAME_SIZE];

	if (!name || !strstr(name, query->word))
		return false;
	const char *linkage_name = text_of(die, DW_AT_linkage_name);

	/*
	 * Without a linkage name the function's namespaces are not at hand, so any that the user typed are taken to be
	 * right.
	 */
	if (!linkage_name)
		return function_name_match_rank(name, query->name) || function_name_match_rank(name, query->word);
	demangle(linkage_name, demangled);
	return strcmp(linkage_name, query->name) == 0 || function_name_match_rank(demangled, query->name) ||
	       function_name_match_rank(name, query->name);
}

/*
 * Matches the declaration of an inlined function as well as its instances. With link-time optimization only the
 * instances tell of it, and a function that has left no code has no instance.
 */
static bool is_wanted(const struct inline_query *query, Dwarf_Die *die)
{
	int tag = dwarf_tag(die);

	if ((tag != DW_TAG_inlined_subroutine && (tag != DW_TAG_subprogram || dwarf_func_inline(die) <= 0)) ||
	    !is_named(query, die))
		return false;
	const char *file = query->skips_system_headers ? dwarf_decl_file(die) : NULL;

	return !file || !text_after(file, "/usr/") || !strstr(file, "/include/");
}

static bool search_below(struct inline_query *query, Dwarf_Die *parent, int depth)
{
	Dwarf_Die die;

	if (depth == MAX_NESTING || dwarf_child(parent, &die) != 0)
		return false;
	do {
		if (query->max_entries == 0)
			return false;
		query->max_entries--;
		if (is_wanted(query, &die) || search_below(query, &die, depth + 1))
			return true;
	} while (dwarf_siblingof(&die, &die) == 0);
	return false;
}

static bool search_unit(const struct line_table *lines, struct inline_query *query, struct compile_unit *unit)
{
	if (dwarf_hasattr(&unit->die, DW_AT_dwo_name) || dwarf_hasattr(&unit->die, DW_AT_GNU_dwo_name))
		query->max_entries = delta_u64(ENTRIES_PER_FILE, query->max_entries);
	return query->max_entries && search_below(query, &roots_of(lines, unit)->entries, 0);
}

bool line_table_has_inlined(const struct line_table *lines, struct inline_query query)
{
	if (!lines)
		return false;
	const struct range *range = range_map_find(&lines->by_address, query.first_address);
	struct compile_unit *first = range ? range->value : NULL;

	if (first && search_unit(lines, &query, first))
		return true;
	VECTOR_EACH (struct compile_unit, unit, &lines->units)
		if (unit != first && search_unit(lines, &query, unit))
			return true;
	return false;
}
