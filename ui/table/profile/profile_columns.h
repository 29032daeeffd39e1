/* The tables of a profile: its hot spots, a function's annotated code, and the record of how the sampling went. */
#pragma once

#include "ui/table/profile/code_listing.h"
#include "ui/table/profile/hotspots.h"

/* The context of all three tables. It must last as long as their columns. */
struct profile_context {
	const struct profile *profile;
	struct profile_query query;
	struct weights sum; /* What the percentages are of. */
	const struct hotspots *accessors; /* For BY_DATA; otherwise it may be NULL. */
	uint32_t function; /* The symbol whose callers, callees or code are listed. */
	int code_offset; /* By how many terminal cells the text of the code is scrolled sideways. */
};

enum profile_table {
	PROFILE_HOTSPOTS, /* The rows of these three are `struct hotspot`. */
	PROFILE_CALLERS,
	PROFILE_CALLEES,
	PROFILE_SOURCE, /* The rows of these two are `struct code_listing_row`. */
	PROFILE_INSTRUCTIONS,
	PROFILE_SAMPLING, /* Its one row is the `struct profile`. */
	PROFILE_TABLE_COUNT,
};

/* Makes a table's columns. A NULL context gives all the fields that it can have for programs, but no cells to read. */
void profile_columns_make(struct table_columns *columns, enum profile_table table, enum audience audience,
                          const struct profile_context *context);
