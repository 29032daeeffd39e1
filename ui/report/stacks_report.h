/* The report of a format that holds the stacks of one profile, such as an SVG flame graph or a file for pprof. */
#pragma once

#include "ui/report/printer.h"
#include "ui/table/profile/profile_merge.h"

/*
 * Prints a profile's stacks, after `note` and prose on how they were sampled and what they lack. If `comparison` is not
 * NULL, it is drawn in their place.
 */
void stacks_report_print(struct printer *printer, const struct merged_profile *merged, const struct profile *comparison,
                         const struct profile_query *query, const char *note);
