/* What the reports of tasks, of groups and of the target's sum have in common. */
#pragma once

#include "ui/report/report_kind.h"

/* The options for a variant of the table of tasks. */
struct table_options count_report_options(const struct report *report, unsigned variant, bool of_totals);
/* Tells of what has changed since the snapshot `before`, which may be NULL: the events, or the start of the totals. */
void count_report_begin_interval(struct report *report, const struct snapshot *before, const struct snapshot *snapshot);
/* Prints what stands above a table, and its titles. */
void count_report_heading(struct report *report, const struct snapshot *snapshot, const struct table_columns *columns,
                          bool of_totals);
