/* Makes the checksums of a recording fit what its rows have become, as somebody would who meant harm. */
#pragma once

#include <sqlite3.h>

#include "src/store/relation.h"

enum {
	FORGE_TABLE_COUNT = 26
};

/* In the order in which a recording creates them. */
extern const struct relation *const forge_tables[FORGE_TABLE_COUNT];

/* `changed` has a bit for each of those that may have changed. */
void forge_checksums(sqlite3 *handle, uint32_t changed);
