/* The tables of format 1, and which keep the checksums of which. */
#pragma once

#include "src/store/schema.h"

/* The table whose `details` sum the hashes of this one's rows; or itself, if it is sealed. */
const struct sql_table *tables_sealer_of(const struct sql_table *table);
/* Whether it seals any of those that have a bit in `changed`. */
bool tables_need_sealing(const struct sql_table *sealer, uint32_t changed);
