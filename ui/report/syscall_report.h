/* The report of system calls by name: a table for each interval, and one of the totals. */
#pragma once

#include "ui/report/printer.h"

/* Prints the totals of a profile of system calls. Adds sentences on what they lack, for the caller to free. */
void syscall_report_print(struct printer *printer, const struct profile *profile, const struct profile_query *query,
                          struct vector *advice);
