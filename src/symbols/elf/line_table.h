/*
 * The source lines and inlined functions of a dso, from its DWARF. Each compilation unit is read when it is first
 * needed. A table belongs to its dso.
 */
#pragma once

#include <elfutils/libdw.h>

#include "src/model/profile.h"

struct line_table;
struct split_units;

/* Where an address is in the source of one function. The strings are valid as long as the table. */
struct source_location {
	const char *inlined; /* The mangled name of the inlined function; NULL for the real function. */
	const char *folder, *file; /* A relative `file` is relative to `folder`. Either may be NULL. */
	uint32_t line;
};

/* The DWARF and its split units must outlive the table. */
struct line_table *line_table_open(Dwarf *dwarf, struct split_units *split_units);
void line_table_close(struct line_table *lines);

/*
 * Lists the locations of an address, from the innermost inlined function out to the real one, which is always listed.
 * Returns how many there are. `lines` may be NULL.
 */
size_t line_table_find(struct line_table *lines, uint64_t address, struct source_location locations[MAX_INLINE_DEPTH]);
/* The location's whole path, interned in `names`; or NULL. */
const char *line_table_path(const struct source_location *location, struct string_pool *names);
/* Finds the root of the entries of the compilation unit that holds an address. `lines` may be NULL. */
bool line_table_unit_at(const struct line_table *lines, uint64_t address, Dwarf_Die *entries);
/* The same for the compilation unit with an index. False past the last one. */
bool line_table_unit(const struct line_table *lines, size_t index, Dwarf_Die *entries);

struct inline_query {
	const char *name; /* The function's name, as the user typed it. */
	const char *word; /* The last identifier in that name. */
	bool skips_system_headers; /* Their inline functions mostly wrap a library function of the same name. */
	uint64_t first_address; /* The compilation unit that holds this address is searched first; or 0. */
	size_t max_entries; /* The search gives up after so many DWARF entries. */
};

/* Whether a function of that name was inlined anywhere. `lines` may be NULL. */
bool line_table_has_inlined(const struct line_table *lines, struct inline_query query);
