/* The table of a profile's hot spots, which also lists a function's callers and callees. */
#pragma once

#include "ui/table/profile/profile_columns.h"

/* See profile_columns_make(). */
void hotspot_columns_make(struct table_columns *columns, enum profile_table table, enum audience audience,
                          const struct profile_context *context);
