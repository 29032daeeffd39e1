/* Reads the attributes of a DWARF entry (DIE), including those that it takes from its declaration or its origin. */
#pragma once

#include <dwarf.h>
#include <elfutils/libdw.h>
#include <stdbool.h>

/* Runs the next statement with `Dwarf_Die child` for each child of `parent`. */
#define DIE_EACH_CHILD(child, parent)                                                                                  \
	for (Dwarf_Die child, *child##_at = dwarf_child(parent, &(child)) == 0 ? &(child) : NULL; child##_at;          \
	     child##_at = dwarf_siblingof(child##_at, child##_at) == 0 ? child##_at : NULL)

/* NULL without the attribute. */
static inline const char *die_text(Dwarf_Die *die, unsigned name)
{
	Dwarf_Attribute attribute;

	return dwarf_formstring(dwarf_attr_integrate(die, name, &attribute));
}

static inline Dwarf_Word die_number(Dwarf_Die *die, unsigned name, Dwarf_Word otherwise)
{
	Dwarf_Attribute attribute;
	Dwarf_Word number = 0;

	return dwarf_formudata(dwarf_attr_integrate(die, name, &attribute), &number) == 0 ? number : otherwise;
}

static inline bool die_flag(Dwarf_Die *die, unsigned name)
{
	Dwarf_Attribute attribute;
	bool flag = false;

	return dwarf_formflag(dwarf_attr_integrate(die, name, &attribute), &flag) == 0 && flag;
}

/* Finds the entry that an attribute refers to. `target` may be `die` itself. */
static inline bool die_follow(Dwarf_Die *die, unsigned name, Dwarf_Die *target)
{
	Dwarf_Attribute attribute;

	return dwarf_formref_die(dwarf_attr_integrate(die, name, &attribute), target) != NULL;
}
