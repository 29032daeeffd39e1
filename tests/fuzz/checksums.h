/* Makes the checksums of a recording fit its edited rows, so that the reader's other checks are reached. */
#pragma once

#include <sqlite3.h>
#include <stdint.h>

/* `changed` has a bit for each of `schema_tables` that may have changed. */
void checksums_fix(sqlite3 *handle, uint64_t changed);
