#include "src/symbols/parameters/described_entry.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "src/base/text.h"
#include "src/symbols/parameters/die.h"

enum {
	MAX_NESTING = 32,
	MAX_ENTRIES = 30000000, /* That is some seconds of searching. */
	MAX_MEMBERS = 100000,
};

struct entry_search {
	bool (*is_at)(Dwarf_Die *die, uint64_t address);
	uint64_t address;
	size_t entries_left;
};

static bool is_function_at(Dwarf_Die *die, uint64_t address)
{
	Dwarf_Addr base = 0;
	Dwarf_Addr start = 0;
	Dwarf_Addr end = 0;

	for (ptrdiff_t at = 0;
	     dwarf_tag(die) == DW_TAG_subprogram && (at = dwarf_ranges(die, at, &base, &start, &end)) > 0;)
		if (start == address)
			return true;
	return false;
}

static bool is_variable_at(Dwarf_Die *die, uint64_t address)
{
	Dwarf_Attribute location;
	Dwarf_Attribute indexed;
	Dwarf_Op *operations = NULL;
	size_t count = 0;
	Dwarf_Addr found = 0;

	if (dwarf_tag(die) != DW_TAG_variable || !dwarf_attr(die, DW_AT_location, &location) ||
	    dwarf_getlocation(&location, &operations, &count) != 0 || count != 1)
		return false;
	if (operations->atom == DW_OP_addrx || operations->atom == DW_OP_GNU_addr_index)
		return dwarf_getlocation_attr(&location, operations, &indexed) == 0 &&
		       dwarf_formaddr(&indexed, &found) == 0 && found == address;
	return operations->atom == DW_OP_addr && operations->number == address;
}

static bool find_below(struct entry_search *search, Dwarf_Die *parent, Dwarf_Die *found, int nesting)
{
	DIE_EACH_CHILD (child, parent) {
		if (search->entries_left == 0)
			return false;
		search->entries_left--;
		if (search->is_at(&child, search->address)) {
			*found = child;
			return true;
		}
		if (nesting < MAX_NESTING && find_below(search, &child, found, nesting + 1))
			return true;
	}
	return false;
}

bool described_entry_find_function(Dwarf_Die *unit, uint64_t address, Dwarf_Die *function)
{
	return find_below(&(struct entry_search){ is_function_at, address, MAX_ENTRIES }, unit, function, 0);
}

/* The type of a variable, a member or an array's elements, without typedefs and qualifiers. */
static bool find_type(Dwarf_Die *owner, Dwarf_Die *type)
{
	return die_follow(owner, DW_AT_type, type) && dwarf_peel_type(type, type) == 0;
}

struct member_search {
	const char *name;
	size_t length, members_left;
	char others[256]; /* The names of the members that were passed over. */
};

/* Also looks in base classes and in members without a name. Adds to `offset` if it finds the member. */
static bool find_named(struct member_search *search, Dwarf_Die *type, Dwarf_Die *found, uint64_t *offset, int nesting)
{
	DIE_EACH_CHILD (child, type) {
		const char *name = die_text(&child, DW_AT_name);
		/* The place of a virtual base class is an expression. */
		uint64_t place = dwarf_hasattr(&child, DW_AT_data_member_location)
		                         ? die_number(&child, DW_AT_data_member_location, UINT64_MAX)
		                         : 0;
		Dwarf_Die inner;

		if (search->members_left == 0)
			return false;
		search->members_left--;
		if ((dwarf_tag(&child) != DW_TAG_member && dwarf_tag(&child) != DW_TAG_inheritance) ||
		    place == UINT64_MAX || die_flag(&child, DW_AT_declaration))
			continue;
		*found = child;
		if (name ? strncmp(name, search->name, search->length) == 0 && !name[search->length]
		         : nesting < MAX_NESTING && find_type(&child, &inner) &&
		                    find_named(search, &inner, found, offset, nesting + 1)) {
			*offset += place;
			return true;
		}
		if (name)
			text_append(search->others, sizeof search->others, "%s%s", *search->others ? ", " : "", name);
	}
	return false;
}

/* These two take one step of the path, from `type` to the type of its part. */
static bool enter_member(const char **path, Dwarf_Die *type, struct described_member *member, struct error *why)
{
	struct member_search search = { *path + 1, strcspn(*path + 1, ".["), .members_left = MAX_MEMBERS };
	Dwarf_Die found;

	if (!find_named(&search, type, &found, &member->offset, 0))
		return error_set(why, "there is no member '%.*s'; %s%s", (int)search.length, search.name,
		                 *search.others ? "there are " : "a pointer is not followed, so give an address",
		                 search.others);
	if (dwarf_hasattr(&found, DW_AT_bit_size))
		return error_set(why, "a bit field shares its bytes with others; watch those, with +OFFSET/LENGTH");
	*path = search.name + search.length;
	return (find_type(&found, type) && dwarf_aggregate_size(type, &member->size) == 0) ||
	       error_set(why, "the debug information does not tell the member's size; give +OFFSET/LENGTH instead");
}

static bool enter_element(const char **path, Dwarf_Die *type, struct described_member *member, struct error *why)
{
	if (dwarf_tag(type) != DW_TAG_array_type)
		return error_set(why, "only an array takes an index, and a pointer is not followed; give an address");
	DIE_EACH_CHILD (range, type) {
		uint64_t count = die_number(&range, DW_AT_count, die_number(&range, DW_AT_upper_bound, UINT64_MAX) + 1);
		char *end = NULL;
		uint64_t index =
			**path == '[' && isdigit((unsigned char)(*path)[1]) ? strtoull(*path + 1, &end, 10) : 0;

		if (!end || *end != ']' || index >= count)
			return error_set(why, "the array has %" PRIu64 " elements; give an index below that, as in [0]",
			                 count);
		member->size /= count;
		member->offset += index * member->size;
		*path = end + 1;
	}
	return find_type(type, type) ||
	       error_set(why, "the debug information does not describe the elements; give +OFFSET/LENGTH instead");
}

bool described_entry_find_member(const struct dso *dso, uint64_t address, const char *path,
                                 struct described_member *member, struct error *why)
{
	struct entry_search search = { is_variable_at, address, MAX_ENTRIES };
	bool is_found = false;
	Dwarf_Die unit;
	Dwarf_Die type;

	*member = (struct described_member){ 0 };
	for (size_t i = 0; !is_found && search.entries_left && line_table_unit(dso->lines, i, &unit); i++)
		is_found = find_below(&search, &unit, &type, 0);
	if (!is_found || !find_type(&type, &type) || dwarf_aggregate_size(&type, &member->size) != 0)
		return error_set(why,
		                 "no debug information describes the variable's members; build it with -g, or give "
		                 "+OFFSET/LENGTH after its name");
	for (int steps = 0; is_found && *path; steps++)
		is_found = steps < MAX_NESTING
		                   ? (*path == '.' ? enter_member : enter_element)(&path, &type, member, why)
		                   : error_set(why, "it is nested too deeply; give +OFFSET/LENGTH instead");
	return is_found;
}
