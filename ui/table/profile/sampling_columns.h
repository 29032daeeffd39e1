/* The record of how a profile was sampled, and of what was lost. */
#pragma once

#include "ui/table/profile/profile_columns.h"

/* See profile_columns_make(). */
void sampling_columns_make(struct table_columns *columns, enum audience audience,
                           const struct profile_context *context);
