/* Makes the checksums of a recording fit what its rows have become, as somebody would who meant harm. */
#pragma once

#include <sqlite3.h>
#include <stdint.h>

/* `changed` has a bit for each of `schema_tables` that may have changed. */
void checksums_fix(sqlite3 *handle, uint32_t changed);
