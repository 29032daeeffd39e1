/* Whether a module's debug information tells of a function that was inlined. */
#pragma once

#include "src/symbols/dso.h"

struct inline_search_query {
	const char *name; /* As a user types it. */
	const char *word; /* Its last identifier. */
	bool skips_system_headers; /* Their inline functions are mostly wrappers of a library's with the same name. */
	uint64_t first_address; /* The unit that holds this is searched first; or 0. */
	size_t max_entries; /* Of the debug information, after which the search gives up. */
};

bool inline_search_is_in(const struct dso *dso, const struct inline_search_query *query);
