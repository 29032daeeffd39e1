/* The report of a format that holds the stacks of one profile, such as an SVG flame graph or a file for pprof. */
#pragma once

#include "ui/report/printer.h"

/* Prints a profile's stacks, after prose on when and how they were sampled and what they lack. `note` may be NULL. */
void stacks_report_print(struct printer *printer, const struct profile *profile, const struct profile_query *query,
                         const char *note);
