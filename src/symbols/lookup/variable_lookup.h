/* Finds the global or static variable that a user has named for a watchpoint, among the modules of one process. */
#pragma once

#include "src/symbols/maps.h"

struct variable_match {
	const struct dso *dso;
	uint64_t address, size; /* The address is that in the process. */
};

/*
 * `text` is NAME or MODULE:NAME, which members and indexes may follow; or MODULE+0xOFFSET, as the error for an
 * ambiguous name lists it.
 */
bool variable_lookup_find(struct maps *maps, const char *text, struct variable_match *found, struct error *why);
