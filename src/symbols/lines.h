/* Source lines and inlined functions, from DWARF. Each unit of compilation is read when it is first needed. */
#pragma once

#include <elfutils/libdw.h>

#include "src/model/profile.h"

struct lines;

/* Where an address is in the source of one function. The strings are valid as long as the lines. */
struct site {
	const char *inlined; /* The mangled name; NULL for the real function. */
	const char *folder, *file; /* A relative file is in the folder. Either may be NULL. */
	uint32_t line;
};

/* The DWARF must outlive them. */
struct lines *lines_open(Dwarf *dwarf);
void lines_close(struct lines *lines);

/* From the innermost function out to the real one, which is always there. Returns how many. `lines` may be NULL. */
size_t lines_find(struct lines *lines, uint64_t address, struct site sites[DEEPEST_INLINING]);
/* The site's whole path, or NULL. */
const char *lines_path(const struct site *site, struct names *names);
