/* The table of a function's annotated source or instructions. */
#pragma once

#include "ui/table/profile/profile_columns.h"

/* See profile_columns_make(). */
void code_columns_make(struct table_columns *columns, enum profile_table table, enum audience audience,
                       const struct profile_context *context);
