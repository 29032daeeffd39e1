/* The sum of the whole target at the end of a report: a `total` record, or for people a list as perf stat prints. */
#pragma once

#include "ui/report/report_kind.h"

void total_record_columns(struct table_columns *columns, const struct report *report);
/*
 * Whether this report ends with the sum. CSV and text do only with --summary or --by, so that their rows still add up.
 */
bool total_record_is_wanted(const struct report *report);
/* Prints the sum. `totals` is from group_totals_finish(). */
void total_record_print(struct report *report, const struct snapshot *totals);
